#include "runtime/cuda/products/gather_plan.h"

#include <algorithm>

namespace spargo::cuda {
namespace {

std::vector<Pieces> cutIntoPieces(Context& context, const CsrOperand& matrix, int ranges) {
  const int length = pieceLengthFor(matrix, cardOf(context));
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
                                            ElementType type, const ProductCall& call) {
  auto plan = matrix.plans->obtain<GatherPlan>(0, [] { return GatherPlan(); });
  plan->trigger_.onUse(context, call, [&] { plan->plan(context, matrix); });
  plan->isActive_ = hasTunedKernels(matrix, type) && !context.options().deterministic;
  return plan;
}

void GatherPlan::plan(Context& context, const CsrOperand& matrix) {
  if (hasTunedKernels(matrix, ElementType::F32) && isWorthPlanning(matrix, cardOf(context))) {
    features_ = featuresOf(context, matrix);
    groups_ = RowGroups::find(context, matrix);
  }
  if (groups_)
    piecesByRanges_.erase(1);
  else
    wholeRows(context, matrix).front().tighten(context);
}

std::vector<Pieces>& GatherPlan::wholeRows(Context& context, const CsrOperand& matrix) {
  std::vector<Pieces>& lists = piecesByRanges_[1];
  if (lists.empty())
    lists = cutIntoPieces(context, matrix, 1);
  return lists;
}

std::span<const Pieces> GatherPlan::pieces(Context& context, const CsrOperand& matrix,
                                           std::int64_t rowBytes, int passCost) {
  const int ranges =
      isScattered() ? columnRangesFor(*features_, rowBytes, passCost, cardOf(context)) : 1;
  if (ranges == 1)
    return wholeRows(context, matrix);
  const auto [found, isNew] = piecesByRanges_.try_emplace(ranges);
  std::vector<Pieces>& lists = found->second;
  if (isNew && !isCapturing(context))
    ifMemoryAllows([&] {
      lists = cutIntoPieces(context, matrix, ranges);
      for (Pieces& list : lists)
        list.tighten(context);
    });
  return lists.empty() ? wholeRows(context, matrix) : lists;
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
