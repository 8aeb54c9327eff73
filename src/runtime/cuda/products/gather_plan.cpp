#include "runtime/cuda/products/gather_plan.h"

#include <algorithm>
#include <bit>

#include "runtime/cuda/products/dense_view.h"
#include "runtime/cuda/products/row_order.h"

namespace spargo::cuda {
namespace {

int pieceLengthOf(const Gathering& product, const CsrOperand& matrix, const Card& card) {
  return product.kind == Gathering::Kind::Spmm ? pieceLengthFor(matrix, card)
                                               : sampledPieceLengthFor(matrix, card);
}

bool isPlanned(const Context& context, const CsrOperand& matrix, ElementType type) {
  return hasTunedKernels(matrix, type) && isWorthPlanning(matrix, cardOf(context));
}

}  // namespace

KernelName Walk::name(bool vectorized) const {
  if (!vectorized && !clustered && ranges->size() == 1)
    return "strided pieces";
  static constexpr KernelName kNames[2][2] = {{"pieces", "pieces in passes"},
                                              {"clustered pieces", "clustered pieces in passes"}};
  if (groups)
    return groups->areTall() ? "tensor cores" : "groups";
  return ranges && ranges->size() > 1 ? "ranges" : kNames[clustered][inPasses];
}

std::shared_ptr<GatherPlan> GatherPlan::of(const CsrOperand& matrix) {
  return matrix.plans->obtain<GatherPlan>(0, [] { return GatherPlan(); });
}

const Features* GatherPlan::features(Context& context, const CsrOperand& matrix,
                                     const ProductSpec& spec) {
  if (!isPlanned(context, matrix, matrix.type) || context.options().deterministic)
    return nullptr;
  featuresTrigger_.onUse(context, spec, [&] { features_ = featuresOf(context, matrix); });
  return features_ ? &*features_ : nullptr;
}

GatherPlan::Choice GatherPlan::choose(Context& context, const CsrOperand& matrix,
                                      const Gathering& product, const ProductSpec& spec,
                                      FunctionRef<void(const Walk&)> tryWalk,
                                      FunctionRef<bool()> tryVendor) {
  // Widths within a factor of two run alike, and a choice for each would never come back.
  const int widthClass = std::bit_width<std::uint64_t>(product.width - 1);
  Chosen& chosen = choices_[{product.kind, product.type, widthClass, product.vectorized,
                             product.scalesRows, product.mayUseRanges}];
  const auto general = [&]() -> const Walk& {
    if (!chosen.general)
      chosen.general =
          Walk{.ranges = cut(context, matrix, {pieceLengthOf(product, matrix, cardOf(context))})};
    return *chosen.general;
  };
  chosen.trigger.onUse(context, spec, [&] {
    general().ranges->front().tighten(context);
    if (product.width == 0 || !isPlanned(context, matrix, product.type))
      return;
    // A plan that would fill the memory would only be dropped and made again.
    constexpr std::size_t kRoomPerEntry = 8, kRoomPerRow = 160;
    if (context.availableBytes() < kRoomPerEntry * matrix.entries + kRoomPerRow * matrix.rows)
      return;
    Trials trials(context, matrix, product.width);
    chosen.fastest = findFastest(context, matrix, product, trials, tryWalk);
    if (chosen.fastest)
      chosen.general.reset();
    chosen.vendorIsFaster = trials.vendorWins(tryVendor);
  });
  if (context.options().deterministic)
    return {general(), false};
  return {chosen.fastest ? *chosen.fastest : general(), chosen.vendorIsFaster};
}

std::optional<Walk> GatherPlan::findFastest(Context& context, const CsrOperand& matrix,
                                            const Gathering& product, Trials& trials,
                                            FunctionRef<void(const Walk&)> tryWalk) {
  const Card card = cardOf(context);
  const Features features = featuresOf(context, matrix);
  const int length = pieceLengthOf(product, matrix, card);
  const std::int64_t rowBytes = product.width * sizeOf(product.type);
  const bool hasPasses = product.vectorized && rowBytes > kSlabBytes;

  std::optional<Walk> fastest;
  Walk latest;  // Keeps its pieces for the next candidate.
  const auto race = [&](Walk walk) {
    walk.wasMeasured = true;
    if (trials.wins([&] { tryWalk(walk); }))
      fastest = walk;
  };
  const auto considerPieces = [&](KernelName name, Walk walk, Cutting cutting) {
    trials.consider(name, [&] {
      walk.ranges = cut(context, matrix, cutting);
      for (Pieces& list : *walk.ranges)
        list.tighten(context);
      race(latest = walk);
    });
  };

  for (const bool clustered : {false, true})
    for (const bool inPasses : {false, true})
      if ((!clustered || mayClusterRows(features, rowBytes, card)) && (!inPasses || hasPasses)) {
        const Walk walk{.clustered = clustered, .inPasses = inPasses};
        considerPieces(walk.name(), walk, {length, clustered});
      }
  if (fastest && features.longestRow > length / 2)
    considerPieces("shorter pieces", *fastest,
                   {std::max(length / 4, kTeamLanes), fastest->clustered});

  const int ranges = columnRangesFor(features, std::min<std::int64_t>(rowBytes, kSlabBytes), card);
  if (ranges > 1 && product.mayUseRanges)
    considerPieces("ranges", {.inPasses = hasPasses}, {length, false, ranges});
  const auto considerGroups = [&](KernelName name, GroupShape shape) {
    trials.consider(name, [&] {
      Walk walk{.groups = groups_[shape.rows].lock()};
      if (!walk.groups)
        groups_[shape.rows] = walk.groups = RowGroups::find(context, matrix, shape);
      if (walk.groups)
        race(walk);
    });
  };
  if (product.vectorized && !product.scalesRows) {
    considerGroups("groups", kTeamGroups);
    if (product.kind == Gathering::Kind::Spmm && sizeOf(product.type) == 2)
      considerGroups("tensor cores", kTallGroups);
  }
  return fastest;
}

std::shared_ptr<std::vector<Pieces>> GatherPlan::cut(Context& context, const CsrOperand& matrix,
                                                     Cutting cutting) {
  if (auto kept = cuts_[cutting].lock())
    return kept;
  const auto order = cutting.clustered ? clusteredRows(context, matrix) : nullptr;
  const std::int64_t columns = ceilDiv(matrix.columns, cutting.ranges);
  auto lists = std::make_shared<std::vector<Pieces>>();
  for (int range = 0; range < cutting.ranges; ++range)
    lists->emplace_back(context, matrix, cutting.length, range * columns,
                        std::min(matrix.columns, (range + 1) * columns),
                        order ? order->rows.get() : DevicePtr{});
  cuts_[cutting] = lists;
  return lists;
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
