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
  if (groups_) {
    piecesByRanges_.clear();
    return;
  }
  std::vector<Pieces>& whole = piecesByRanges_[1];
  if (whole.empty())
    whole = cutIntoPieces(context, matrix, 1);
  whole.front().tighten(context);
}

std::span<const Pieces> GatherPlan::pieces(Context& context, const CsrOperand& matrix,
                                           std::int64_t rowBytes, int passCost) {
  const int ranges =
      isScattered() ? columnRangesFor(*features_, rowBytes, passCost, cardOf(context)) : 1;
  if (ranges > 1 && !piecesByRanges_.contains(ranges))
    PlanTrigger().onUse(context, {.repeated = true}, [&] {
      std::vector<Pieces>& lists = piecesByRanges_[ranges];
      lists = cutIntoPieces(context, matrix, ranges);
      for (Pieces& list : lists)
        list.tighten(context);
    });
  if (const auto found = piecesByRanges_.find(ranges);
      found != piecesByRanges_.end() && !found->second.empty())
    return found->second;

  std::vector<Pieces>& whole = piecesByRanges_[1];
  if (whole.empty())
    whole = cutIntoPieces(context, matrix, 1);
  return whole;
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
