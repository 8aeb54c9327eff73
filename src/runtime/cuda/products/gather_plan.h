// What SpMM and SDDMM, which both gather a dense row for each entry, keep with a pattern.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "runtime/cuda/products/pieces.h"
#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/products/row_groups.h"

namespace spargo::cuda {

class GatherPlan {
public:
  /// Counts a use of the pattern with values of `type`.
  static std::shared_ptr<GatherPlan> use(Context& context, const CsrOperand& matrix,
                                         ElementType type, const ProductSpec& spec);

  /// Null unless the plan has groups and this call may use them.
  const RowGroups* groups() const { return isActive_ ? groups_.get() : nullptr; }
  /// Null unless the pattern was measured and this call may go by that.
  const Features* features() const { return isActive_ && features_ ? &*features_ : nullptr; }
  bool isScattered() const { return features() != nullptr && cuda::isScattered(*features_); }

  /// One list of pieces for each range of columns. The last two arguments are columnRangesFor's.
  std::span<const Pieces> pieces(Context& context, const CsrOperand& matrix, int length,
                                 std::int64_t rowBytes, int passCost);

  /// Room for the parts of rows that blocks share, and a counter for each, zero between launches.
  struct Scratch {
    DeviceMemory parts, arrivals;
  };
  const Scratch& scratch(Context& context, std::int64_t parts, std::size_t partBytes);

private:
  void plan(Context& context, const CsrOperand& matrix);
  std::span<const Pieces> cut(Context& context, const CsrOperand& matrix, int length, int ranges);

  struct Cut {
    std::vector<Pieces> lists;
    bool isTight = false;
  };

  PlanTrigger trigger_;
  bool isActive_ = false;
  std::optional<Features> features_;  ///< Set by planning, unless the matrix is small.
  std::unique_ptr<RowGroups> groups_;
  std::map<std::pair<int, int>, Cut> cutsByLengthAndRanges_;
  Scratch scratch_;
};

}  // namespace spargo::cuda
