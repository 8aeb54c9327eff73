// What SpMM and SDDMM, which both gather a dense row for each entry, keep with a pattern.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "runtime/cuda/products/pieces.h"
#include "runtime/cuda/products/row_groups.h"
#include "runtime/cuda/products/trials.h"

namespace spargo::cuda {

/// One way through a matrix's entries: by groups, or else by pieces.
struct Walk {
  std::shared_ptr<const RowGroups> groups;
  /// A list of pieces for each range of columns.
  std::shared_ptr<std::vector<Pieces>> ranges;
  bool clustered = false;
  /// Takes 128 bytes of each dense row at a time, so that more rows stay in the caches.
  bool inPasses = false;

  bool wasMeasured = false;

  KernelName name(bool vectorized = true) const;
};

/// What the planner needs to know of a product. Those that agree in it share a choice.
struct Gathering {
  enum class Kind { Spmm, Sddmm, SddmmTimesMask };

  Kind kind;
  ElementType type;
  std::int64_t width;  ///< Of the dense rows.
  bool vectorized;     ///< Whether the kernels may read those in vectors.
  bool scalesRows;     ///< Only the kernel for pieces can.
  /// Whether a row's entries may be split among launches.
  bool mayUseRanges;
};

class GatherPlan {
public:
  static std::shared_ptr<GatherPlan> of(const CsrOperand& matrix);

  /// Null unless the pattern has come back and is worth planning.
  const Features* features(Context& context, const CsrOperand& matrix, const ProductSpec& spec);

  struct Choice {
    const Walk& walk;
    bool vendorIsFaster;
  };
  /// Counts a use. When such a product comes back, times each candidate by `tryWalk`, and cuSPARSE
  /// by `tryVendor`, which says whether it took the product.
  Choice choose(Context& context, const CsrOperand& matrix, const Gathering& product,
                const ProductSpec& spec, FunctionRef<void(const Walk&)> tryWalk,
                FunctionRef<bool()> tryVendor);

  /// Room for the parts of rows that blocks share, and a counter for each, zero between launches.
  struct Scratch {
    DeviceMemory parts, arrivals;
  };
  const Scratch& scratch(Context& context, std::int64_t parts, std::size_t partBytes);

private:
  struct Cutting {
    int length;
    bool clustered = false;
    int ranges = 1;

    auto operator<=>(const Cutting&) const = default;
  };
  struct Chosen {
    PlanTrigger trigger;
    std::optional<Walk> general, fastest;
    bool vendorIsFaster = false;
  };

  std::shared_ptr<std::vector<Pieces>> cut(Context& context, const CsrOperand& matrix,
                                           Cutting cutting);
  std::optional<Walk> findFastest(Context& context, const CsrOperand& matrix,
                                  const Gathering& product, Trials& trials,
                                  FunctionRef<void(const Walk&)> tryWalk);

  PlanTrigger featuresTrigger_;
  std::optional<Features> features_;
  std::map<std::tuple<Gathering::Kind, ElementType, int, bool, bool, bool>, Chosen> choices_;
  /// What the choices share. It goes with the last one that uses it.
  std::map<Cutting, std::weak_ptr<std::vector<Pieces>>> cuts_;
  std::map<int, std::weak_ptr<const RowGroups>> groups_;  ///< By their rows.
  Scratch scratch_;
};

}  // namespace spargo::cuda
