// What SpMM and SDDMM, which both gather a dense row for each entry, keep with a pattern.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "runtime/cuda/products/pieces.h"
#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/products/row_groups.h"

namespace spargo::cuda {

class GatherPlan {
public:
  /// Counts a use of the pattern with values of `type`.
  static std::shared_ptr<GatherPlan> use(Context& context, const CsrOperand& matrix,
                                         ElementType type, const ProductCall& call);

  /// Null unless the plan has groups and this call may use them.
  const RowGroups* groups() const { return isActive_ ? groups_.get() : nullptr; }
  bool isScattered() const { return isActive_ && features_ && cuda::isScattered(*features_); }

  /// One list of pieces for each range of columns. The last two arguments are columnRangesFor's.
  std::span<const Pieces> pieces(Context& context, const CsrOperand& matrix, std::int64_t rowBytes,
                                 int passCost);

  /// Room for the parts of rows that blocks share, and a counter for each, zero between launches.
  struct Scratch {
    DeviceMemory parts, arrivals;
  };
  const Scratch& scratch(Context& context, std::int64_t parts, std::size_t partBytes);

private:
  void plan(Context& context, const CsrOperand& matrix);
  std::vector<Pieces>& wholeRows(Context& context, const CsrOperand& matrix);

  PlanTrigger trigger_;
  bool isActive_ = false;
  std::optional<Features> features_;  ///< Set by planning, unless the matrix is small.
  std::unique_ptr<RowGroups> groups_;
  std::map<int, std::vector<Pieces>> piecesByRanges_;
  Scratch scratch_;
};

}  // namespace spargo::cuda
