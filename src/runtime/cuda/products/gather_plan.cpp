#include "runtime/cuda/products/gather_plan.h"

#include <algorithm>

namespace spargo::cuda {
namespace {

std::vector<Pieces> cutIntoPieces(Context& context, const CsrOperand& matrix, int length,
                                  int ranges) {
  const std::int64_t columns = ceilDiv(matrix.columns, ranges);
  std::vector<Pieces> lists;
  lists.reserve(ranges);
  for (int range = 0; range < ranges; ++range)
    lists.emplace_back(context, matrix, length, range * columns,
                       std::min(matrix.columns, (range + 1) * columns));
  return lists;
}

}  // namespace

std::shared_ptr<GatherPlan> GatherPlan::use(Context& context, const CsrOperand& matrix,
                                            ElementType type, const ProductSpec& spec) {
  auto plan = matrix.plans->obtain<GatherPlan>(0, [] { return GatherPlan(); });
  plan->trigger_.onUse(context, spec, [&] { plan->plan(context, matrix); });
  plan->isActive_ = hasTunedKernels(matrix, type) && !context.options().deterministic;
  return plan;
}

void GatherPlan::plan(Context& context, const CsrOperand& matrix) {
  if (hasTunedKernels(matrix, ElementType::F32) && isWorthPlanning(matrix, cardOf(context))) {
    features_ = featuresOf(context, matrix);
    groups_ = RowGroups::find(context, matrix);
  }
  if (groups_)
    cutsByLengthAndRanges_.clear();
}

std::span<const Pieces> GatherPlan::cut(Context& context, const CsrOperand& matrix, int length,
                                        int ranges) {
  Cut& kept = cutsByLengthAndRanges_[{length, ranges}];
  if (kept.lists.empty())
    kept.lists = cutIntoPieces(context, matrix, length, ranges);
  if (trigger_.hasPlanned() && !kept.isTight && !isCapturing(context)) {
    for (Pieces& list : kept.lists)
      list.tighten(context);
    kept.isTight = true;
  }
  return kept.lists;
}

std::span<const Pieces> GatherPlan::pieces(Context& context, const CsrOperand& matrix, int length,
                                           std::int64_t rowBytes, int passCost) {
  const int ranges =
      isScattered() ? columnRangesFor(*features_, rowBytes, passCost, cardOf(context)) : 1;
  std::span<const Pieces> lists;
  // Ranges are tried once, and not while a graph is recorded.
  if (const auto kept = cutsByLengthAndRanges_.find({length, ranges});
      ranges > 1 &&
      (kept != cutsByLengthAndRanges_.end() ? !kept->second.lists.empty() : !isCapturing(context)))
    ifMemoryAllows([&] { lists = cut(context, matrix, length, ranges); });
  return lists.empty() ? cut(context, matrix, length, 1) : lists;
}

const GatherPlan::Scratch& GatherPlan::scratch(Context& context, std::int64_t parts,
                                               std::size_t partBytes) {
  if (scratch_.parts.bytes() < parts * partBytes)
    scratch_.parts = context.allocate(parts * partBytes);
  if (scratch_.arrivals.bytes() < parts * sizeof(unsigned))
    scratch_.arrivals = allocateFilled(context, parts, sizeof(unsigned), 0);
  return scratch_;
}

}  // namespace spargo::cuda
