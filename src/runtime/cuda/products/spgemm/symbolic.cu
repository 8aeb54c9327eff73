// The pattern of a product, in two passes over the rows: one counts each row's entries, and after
// the result has been allocated one lists them. Both run the same tiers, except that bundles list
// their columns as they sum their values.
#include <algorithm>
#include <cstdint>

#include "runtime/cuda/products/spgemm/column_set.cuh"
#include "runtime/cuda/products/spgemm/first_tier.h"
#include "runtime/cuda/products/spgemm/kernels.h"
#include "runtime/cuda/products/spgemm/numeric.h"
#include "runtime/cuda/products/spgemm/prefix_sums.h"
#include "runtime/cuda/products/spgemm/row_tasks.cuh"
#include "runtime/cuda/products/spgemm/symbolic.cuh"
#include "runtime/cuda/products/spgemm/tiny_rows.cuh"

namespace spargo::cuda {
namespace spgemm {
namespace {

using Block = Team<kBlockThreads>;

template <typename Index>
struct Pass {
  TypedCsr<Index, NoValue> a, b;
  Index* positions;    ///< The counting pass writes each row's count here.
  Index* columns;      ///< Written by the listing pass.
  Findings* findings;  ///< Written by the counting pass.

  __host__ __device__ RowCounts<Index> counts() const { return {positions, findings}; }
};

template <typename Team, typename Index, int kWords>
struct TeamMemory {
  using Set = ColumnSet<Team, Index, kWords>;
  using Walk = ProductWalk<Team, Index, NoValue>;
  alignas(Index) typename Set::Memory set;
  typename Walk::Stage stage;
};

template <typename Index, bool kLists>
__global__ __launch_bounds__(kTinyBlockThreads) void tinyPatterns(Pass<Index> pass,
                                                                  RowChunk chunk) {
  const std::uint32_t task = blockIdx.x * kTinyBlockThreads + threadIdx.x;
  const std::int64_t row = chunk.firstRow + task;
  const bool exists = task < chunk.rows;
  RowMerge<Index, NoValue> merge(pass.a, pass.b, row, exists);
  leaveLightRows(chunk, task, !merge.isTiny());
  if constexpr (kLists) {
    writeMerged(merge, pass.columns, exists ? pass.positions[row] : 0,
                [](auto entry) { return entry.column; });
  } else {
    Index count = 0;
    for (; merge.hasNext(); merge.next())
      ++count;
    if (exists)
      pass.positions[row] = count;
  }
}

/// Sorts up to kSortedProducts columns in registers and counts the distinct ones, which it also
/// writes to `out` if it lists.
template <bool kLists, typename Index>
__device__ int sortDistinct(const Index* columns, int count, Index* out) {
  static_assert(kSortedProducts == 2 * kWarpSize);
  constexpr Index kNone = std::numeric_limits<Index>::max();
  const auto load = [&](int item) { return item < count ? columns[item] : kNone; };
  int distinct = 0;
  const auto emit = [&](Index column, Index beforeFirstLane) {
    const Index below = __shfl_up_sync(kWholeWarp, column, 1);
    const bool isNew = column != kNone && column != (laneId() == 0 ? beforeFirstLane : below);
    const Prefix<int> place = Warp::prefixCount(isNew);
    if (kLists && isNew)
      out[distinct + place.before] = column;
    distinct += place.total;
  };

  Index low = sortLanes(load(laneId()));
  if (count <= kWarpSize) {
    emit(low, kNone);
    return distinct;
  }
  const Index mirrored =
      __shfl_xor_sync(kWholeWarp, sortLanes(load(kWarpSize + laneId())), kWarpSize - 1);
  const Index high = mergeLanes(max(low, mirrored), kWarpSize / 2);
  low = mergeLanes(min(low, mirrored), kWarpSize / 2);
  emit(low, kNone);
  emit(high, __shfl_sync(kWholeWarp, low, kWarpSize - 1));
  return distinct;
}

template <typename Index, bool kLists>
__device__ void warpPattern(const Pass<Index>& pass, const RowChunk& chunk, std::uint32_t task,
                            TeamMemory<Warp, Index, kWarpSetWords>& memory) {
  using Set = ColumnSet<Warp, Index, kWarpSetWords>;
  const std::int64_t row = chunk.firstRow + task;
  const Index firstPlace = kLists ? pass.positions[row] : 0;
  const Index entries = kLists ? pass.positions[row + 1] - firstPlace : 0;
  Index* const out = pass.columns + firstPlace;
  const ProductWalk<Warp, Index, NoValue> walk(pass.a, pass.b, row);
  const auto finish = [&](int count) {
    if (!kLists && laneId() == 0)
      pass.counts().report(row, count);
  };
  if (walk.factorEntries() > kWarpFactorEntries)
    return leaveHeavyRow(chunk, task, 1, /*heaviest=*/true);

  if (walk.factorEntries() <= kWarpSize) {
    if (const int products = walk.template measure<false>().products; products <= kSortedProducts) {
      auto* const columns = reinterpret_cast<Index*>(memory.set.words);
      walk.forEach(memory.stage, false, {}, [&](const auto& loaded) {
#pragma unroll
        for (int step = 0; step < loaded.kSteps; ++step)
          columns[loaded.number(step)] = loaded.columns[step];
      });
      return finish(sortDistinct<kLists>(columns, products, out));
    }
  }

  const RowMeasure<Index> measure = walk.template measure<true>();
  if (measure.products == 0)
    return finish(0);
  const Index width = measure.columns.last - measure.columns.first;
  // One long run of the second factor would fill the hash table by itself.
  const bool mayFit = width < Set::kBitmapColumns ||
                      (width < Set::kWidestRange && measure.longestRun <= Set::kMostSlots / 2);
  if (measure.products <= chunk.warpProducts && mayFit) {
    // If the counting pass left no row to blocks, every row is known to fit.
    Set set(memory.set, measure.columns, kLists ? entries : measure.products, chunk.heavy);
    if (set.gather(walk, memory.stage, false, {}))
      return finish(kLists ? set.list(out) : set.count());
  }
  leaveHeavyRow(chunk, task, 1, measure.products > kHeaviestFactor * chunk.warpProducts);
}

template <typename Index, bool kLists>
__global__ __launch_bounds__(kWarpsPerBlock* kWarpSize) void lightPatterns(
    Pass<Index> pass, RowChunk chunk, std::uint32_t runLength) {
  __shared__ TeamMemory<Warp, Index, kWarpSetWords> memory[kWarpsPerBlock];
  const std::uint32_t count = lightCount(chunk);
  if (!kLists && count > 0 && blockIdx.x == 0 && threadIdx.x == 0)
    pass.findings->lightRows = 1;
  forWarpShare(count, runLength, [&](std::uint32_t task) {
    warpPattern<Index, kLists>(pass, chunk, lightRow(chunk, task), memory[warpId()]);
  });
}

/// Goes through a row in ranges of columns, which shrink when one does not fit and grow when one
/// is nearly empty. A range that the bitmap covers always fits.
template <typename Index, bool kLists>
__device__ void blockPattern(const Pass<Index>& pass, std::int64_t row,
                             TeamMemory<Block, Index, kBlockSetWords>& memory) {
  using Set = ColumnSet<Block, Index, kBlockSetWords>;
  constexpr int kShrinkage = 4;
  const Index firstPlace = kLists ? pass.positions[row] : 0;
  const ProductWalk<Block, Index, NoValue> walk(pass.a, pass.b, row);
  const RowMeasure<Index> measure = walk.template measure<true>();
  const int bound = kLists ? min(pass.positions[row + 1] - firstPlace, Index{measure.products})
                           : measure.products;
  const ColumnRange<Index> all = measure.columns;

  std::int64_t width = min(std::int64_t{all.last} - all.first + 1, Set::kWidestRange);
  if (bound > Set::kMostSlots / 2 && width <= kShrinkage * Set::kBitmapColumns)
    width = Set::kBitmapColumns;
  Index count = 0;
  for (Index first = all.first; bound > 0 && first <= all.last;) {
    const ColumnRange<Index> range{
        first, static_cast<Index>(first + min(width - 1, std::int64_t{all.last - first}))};
    const bool isPart = range.first != all.first || range.last != all.last;
    // Giving up helps only if a shorter range is left to try.
    Set set(memory.set, range, bound, /*mayGiveUp=*/width > Set::kBitmapColumns);
    if (set.gather(walk, memory.stage, isPart, range)) {
      const int found = kLists ? set.list(pass.columns + firstPlace + count) : set.count();
      count += found;
      first = range.last + 1;
      if (found < Set::kMostSlots / kShrinkage)
        width = min(2 * width, Set::kWidestRange);
    } else {
      width = max(width / kShrinkage, Set::kBitmapColumns);
    }
    __syncthreads();
  }
  if (!kLists && threadIdx.x == 0) {
    pass.counts().report(row, count);
    pass.findings->heavyRows = 1;
  }
}

template <typename Index, bool kLists>
__global__ __launch_bounds__(kBlockThreads) void heavyPatterns(Pass<Index> pass, RowChunk chunk) {
  __shared__ TeamMemory<Block, Index, kBlockSetWords> memory;
  forBlockShare(chunk, [&](RowTask task) {
    blockPattern<Index, kLists>(pass, chunk.firstRow + task.row, memory);
  });
}

template <typename Index, bool kLists>
void runLightTiers(Context& context, const Pass<Index>& pass, const RowChunk& chunk,
                   bool tinyRows) {
  if (tinyRows)
    launch(context, tinyPatterns<Index, kLists>,
           {ceilDiv(chunk.rows, kTinyBlockThreads), kTinyBlockThreads}, pass, chunk);
  if (!tinyRows || chunk.light) {
    const WarpLaunch warps = planWarps(context, chunk.rows, tinyRows);
    launch(context, lightPatterns<Index, kLists>, {warps.blocks, kWarpsPerBlock * kWarpSize}, pass,
           chunk, warps.runLength);
  }
}

template <typename Index, bool kLists>
void runHeavyTier(Context& context, const Pass<Index>& pass, const RowChunk& chunk) {
  constexpr std::size_t kSharedBytes = sizeof(TeamMemory<Block, Index, kBlockSetWords>);
  if (chunk.heavy)
    launch(context, heavyPatterns<Index, kLists>,
           {residentBlocks(context, chunk, kSharedBytes), kBlockThreads}, pass, chunk);
}

template <typename Index>
Findings countEntries(Context& context, const CsrOperand& a, const CsrOperand& b,
                      DevicePtr positions, FirstTier tier) {
  const RowQueues queues(context, a.rows, {.light = tier != FirstTier::Warps, .heavy = true});
  const Pass<Index> pass{typedCsr<Index, NoValue>(a), typedCsr<Index, NoValue>(b),
                         address<Index>(positions), nullptr, address<Findings>(queues.findings())};
  queues.forEachChunk([&](const RowChunk& chunk) {
    if (tier != FirstTier::Bundles)
      runLightTiers<Index, false>(context, pass, chunk, tier == FirstTier::Threads);
    else if constexpr (std::is_same_v<Index, int>)
      countInBundles(context, a, b, pass.counts(), chunk);
    runHeavyTier<Index, false>(context, pass, chunk);
  });
  static_assert(offsetof(Findings, entries) == 0);
  takePrefixSums(context, positions, a.wideIndices, a.rows, queues.findings());
  return context.readBack<Findings>(queues.findings());
}

template <typename Index>
Pass<Index> listingPass(const CsrOperand& a, const CsrOperand& b, const CsrOperand& c) {
  return {typedCsr<Index, NoValue>(a), typedCsr<Index, NoValue>(b), address<Index>(c.positions),
          address<Index>(c.coordinates)};
}

template <typename Index>
void listColumns(Context& context, const Pass<Index>& pass, std::int64_t rows,
                 const ProductProfile& profile) {
  const bool tinyRows = profile.startsWithThreads;
  const RowQueues queues(context, rows, {tinyRows && profile.lightRows, profile.heavyRows});
  queues.forEachChunk([&](const RowChunk& chunk) {
    runLightTiers<Index, true>(context, pass, chunk, tinyRows);
    runHeavyTier<Index, true>(context, pass, chunk);
  });
}

}  // namespace

void listHeavyRows(Context& context, const CsrOperand& a, const CsrOperand& b, const CsrOperand& c,
                   const RowChunk& chunk) {
  runHeavyTier<int, true>(context, listingPass<int>(a, b, c), chunk);
}

}  // namespace spgemm

ProductProfile CudaSpgemmKernels::multiply(Context& context, const CsrOperand& a,
                                           const CsrOperand& b, Scalar alpha, DevicePtr positions,
                                           AllocateProduct allocate) {
  using namespace spgemm;
  return visitIndexType(a, [&]<typename Index>() {
    const FirstTier tier = chooseFirstTier(context, a, b);
    const Findings findings = countEntries<Index>(context, a, b, positions, tier);
    const ProductProfile profile{
        .startsWithThreads = tier == FirstTier::Threads,
        .lightRows = findings.lightRows != 0,
        .heavyRows = findings.heavyRows != 0,
        .longestRow = std::max<std::int64_t>(findings.longestRow, kShortestReportedRow)};

    const CsrOperand c =
        productOperand(a, b, positions, findings.entries, allocate(findings.entries));
    if (!c.coordinates)
      return profile;
    if (tier != FirstTier::Bundles)
      listColumns(context, listingPass<Index>(a, b, c), a.rows, profile);
    sumRows(context, {.a = a, .b = b, .c = c, .alpha = alpha, .firstTier = tier}, profile);
    return profile;
  });
}

}  // namespace spargo::cuda
