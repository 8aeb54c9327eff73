// The pattern of a product, in two passes over the rows: one counts each row's entries, and after
// the result has been allocated one lists them. Both run the same three tiers.
#include <algorithm>
#include <cstdint>

#include "runtime/cuda/products/spgemm/column_set.cuh"
#include "runtime/cuda/products/spgemm/kernels.h"
#include "runtime/cuda/products/spgemm/prefix_sums.h"
#include "runtime/cuda/products/spgemm/short_rows.cuh"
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
  bool triesShortRows;
  std::int64_t nearRows;  ///< See rowsThatMustBeNear.

  __device__ void report(std::int64_t row, Index count) const {
    positions[row] = count;
    if (count > kShortestReportedRow)
      atomicMax(&findings->longestRow, count);
  }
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
  RowMerge<Index, NoValue> merge(pass.a, pass.b, row, exists, row < pass.nearRows);
  leaveToWarps(chunk, task, !merge.isTiny());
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
      pass.report(row, count);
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
  const auto tryShort = [&](std::int64_t row) {
    if constexpr (std::is_same_v<Index, int>) {
      const ShortRow<NoValue> own(pass.a, pass.b, row);
      int* const out = kLists && own.isShort() ? pass.columns + pass.positions[row] : nullptr;
      const int entries = shortPattern<kLists>(own, memory[warpId()].set.words, out);
      if (!kLists && own.isShort() && laneInQuarter() == 0)
        pass.report(row, entries);
      return own.isShort();
    } else {
      return false;
    }
  };
  forWarpTasks(chunk, count, runLength, pass.triesShortRows, tryShort, [&](std::uint32_t task) {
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
    pass.report(row, count);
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
void runPass(Context& context, const Pass<Index>& pass, const RowQueues& queues, bool tinyRows) {
  queues.forEachChunk([&](const RowChunk& chunk) {
    if (tinyRows)
      launch(context, tinyPatterns<Index, kLists>,
             {ceilDiv(chunk.rows, kTinyBlockThreads), kTinyBlockThreads}, pass, chunk);
    if (!tinyRows || chunk.light) {
      const WarpLaunch warps = planWarps(
          context, ceilDiv(chunk.rows, pass.triesShortRows ? kShortRowsPerWarp : 1), tinyRows);
      launch(context, lightPatterns<Index, kLists>, {warps.blocks, kWarpsPerBlock * kWarpSize},
             pass, chunk, warps.runLength);
    }
    if (chunk.heavy) {
      constexpr std::size_t kSharedBytes = sizeof(TeamMemory<Block, Index, kBlockSetWords>);
      launch(context, heavyPatterns<Index, kLists>,
             {residentBlocks(context, chunk, kSharedBytes), kBlockThreads}, pass, chunk);
    }
  });
}

template <typename Index>
Findings countEntries(Context& context, Pass<Index> pass, const CsrOperand& a, DevicePtr positions,
                      bool tinyRows) {
  const RowQueues queues(context, a.rows, {.light = tinyRows, .heavy = true});
  pass.findings = address<Findings>(queues.findings());
  runPass<Index, false>(context, pass, queues, tinyRows);
  static_assert(offsetof(Findings, entries) == 0);
  takePrefixSums(context, positions, a.wideIndices, a.rows, queues.findings());
  return context.readBack<Findings>(queues.findings());
}

}  // namespace
}  // namespace spgemm

ProductProfile CudaSpgemmKernels::multiply(Context& context, const CsrOperand& a,
                                           const CsrOperand& b, Scalar alpha, DevicePtr positions,
                                           AllocateProduct allocate) {
  using namespace spgemm;
  return visitIndexType(a, [&]<typename Index>() {
    Pass<Index> pass{typedCsr<Index, NoValue>(a), typedCsr<Index, NoValue>(b),
                     address<Index>(positions)};
    pass.triesShortRows = expectsShortRows(a, b);
    pass.nearRows = rowsThatMustBeNear(a, b);
    const bool tinyRows = expectsTinyRows(a, b);
    const Findings findings = countEntries(context, pass, a, positions, tinyRows);
    const ProductProfile profile{
        .onlyTinyRows = findings.lightRows == 0,
        .heavyRows = findings.heavyRows != 0,
        .longestRow = std::max<std::int64_t>(findings.longestRow, kShortestReportedRow)};

    const CsrOperand c =
        productOperand(a, b, positions, findings.entries, allocate(findings.entries));
    if (!c.coordinates)
      return profile;
    pass.columns = address<Index>(c.coordinates);
    runPass<Index, true>(
        context, pass,
        RowQueues(context, a.rows, {tinyRows && !profile.onlyTinyRows, profile.heavyRows}),
        tinyRows);
    multiplyValues(context, a, b, c, alpha, profile);
    return profile;
  });
}

}  // namespace spargo::cuda
