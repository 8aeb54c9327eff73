// Patterns from hash tables of keys. Warps count the entries of bundles. Small blocks count and
// list those of longer rows.
#include "runtime/cuda/products/spgemm/bundles.cuh"
#include "runtime/cuda/products/spgemm/kernels.h"
#include "runtime/cuda/products/spgemm/symbolic.cuh"

namespace spargo::cuda::spgemm {
namespace {

using Pattern = TypedCsr<int, NoValue>;
using SmallBlock = Team<kSmallBlockThreads>;

template <typename Team>
struct CountMemory {
  using Table = KeyTable<Team, kCountedSlotsPerThread * Team::kThreads>;
  using Walk = ProductWalk<Team, int, NoValue>;

  Table table;
  typename Walk::Stage stage;
};

struct BundleMemory : CountMemory<Warp> {
  Key rowKeys[kWarpSize];
  int counts[kWarpSize];
};

__global__ __launch_bounds__(kBundleWarps* kWarpSize) void countBundles(Pattern a, Pattern b,
                                                                        RowCounts<int> counts,
                                                                        RowChunk chunk,
                                                                        BundleLaunch launch) {
  __shared__ BundleMemory memories[kBundleWarps];
  BundleMemory& memory = memories[warpId()];
  const RowRun run(chunk, launch);
  if (run.rows() <= 0)
    return;
  const RunPositions inA = run.positionsIn(a.positions);
  memory.counts[laneId()] = 0;

  bool leavesOwnRow = false;
  for (int first = 0, end; first < run.rows(); first = end) {
    const int firstEntry = inA.firstOf(first);
    end = run.bundleEnd(first, inA.end - firstEntry <= kWarpSize);
    BundleMemory::Walk walk(a, b, firstEntry, inA.endOf(end) - firstEntry);
    int products = productsOf(walk);
    if (products > kBundleProducts && end > first + 1) {
      end = run.shorten(walk, inA, first, end, kBundleProducts);
      products = productsOf(walk);
    }
    if (products > kSmallBlockProducts) {
      leaveHeavyRow(chunk, run.task(first), 1, products > kHeaviestFactor * chunk.warpProducts);
    } else if (products > kLoneRowProducts) {
      leavesOwnRow |= Warp::rank() == first;
    } else if (products > 0) {
      memory.table.clear();
      run.keyRuns(walk, inA, first, end, memory.rowKeys);
      walk.forEach(memory.stage, false, {}, [&](const auto& loaded) {
        BundleMemory::Table::Placed placed[std::remove_cvref_t<decltype(loaded)>::kSteps];
        insertProducts(memory.table, loaded, memory.rowKeys, placed);
#pragma unroll
        for (int step = 0; step < loaded.kSteps; ++step)
          if (placed[step].isNew)
            atomicAdd(memory.counts + first + run.rowOf(memory.rowKeys[loaded.runs[step]]), 1);
      });
    }
  }
  // A later tier overwrites the zero of a row that is left to it.
  if (run.hasOwnRow())
    counts.report(chunk.firstRow + run.task(laneId()), memory.counts[laneId()]);
  leaveLightRows(chunk, run.task(laneId()), leavesOwnRow);
}

__global__ __launch_bounds__(kSmallBlockThreads) void countLightRows(Pattern a, Pattern b,
                                                                     RowCounts<int> counts,
                                                                     RowChunk chunk) {
  using Memory = CountMemory<SmallBlock>;
  __shared__ Memory memory;
  for (std::uint32_t task = blockIdx.x; task < chunk.counters->light; task += gridDim.x) {
    const std::int64_t row = chunk.firstRow + chunk.light[task];
    const Memory::Walk walk(a, b, row);
    memory.table.clear();
    int count = 0;
    walk.forEach(memory.stage, false, {}, [&](const auto& loaded) {
      Memory::Table::Placed placed[std::remove_cvref_t<decltype(loaded)>::kSteps];
      insertProducts(memory.table, loaded, nullptr, placed);
#pragma unroll
      for (const auto& own : placed)
        count += own.isNew;
    });
    count = SmallBlock::reduce<Sum>(count, 0);
    if (threadIdx.x == 0) {
      counts.report(row, count);
      counts.findings->lightRows = 1;
    }
  }
}

__global__ __launch_bounds__(kSmallBlockThreads) void listLightRows(Pattern a, Pattern b,
                                                                    const int* positions,
                                                                    int* columns, RowChunk chunk) {
  using Table = KeyTable<SmallBlock, 2 * kSmallBlockEntries>;
  using Walk = ProductWalk<SmallBlock, int, NoValue>;
  __shared__ Table table;
  __shared__ Items<Key, kSmallBlockEntries> sorted;
  __shared__ Walk::Stage stage;
  for (std::uint32_t task = blockIdx.x; task < chunk.counters->light; task += gridDim.x) {
    const std::int64_t row = chunk.firstRow + chunk.light[task];
    const int firstPlace = positions[row], entries = positions[row + 1] - firstPlace;
    if (entries > kSmallBlockEntries) {
      if (warpId() == 0)
        leaveHeavyRow(chunk, chunk.light[task], 1, entries > kHeaviestFactor * kSmallBlockEntries);
      continue;
    }
    table.clear();
    Walk(a, b, row).forEach(stage, false, {}, [&](const auto& loaded) {
      Table::Placed placed[std::remove_cvref_t<decltype(loaded)>::kSteps];
      insertProducts(table, loaded, nullptr, placed);
    });
    table.list(sorted.items);
    for (int place = SmallBlock::rank(); place < entries; place += kSmallBlockThreads)
      columns[firstPlace + place] = static_cast<int>(sorted.items[place]);
  }
}

}  // namespace

void countInBundles(Context& context, const CsrOperand& a, const CsrOperand& b,
                    const RowCounts<int>& counts, const RowChunk& chunk) {
  const Pattern first = typedCsr<int, NoValue>(a), second = typedCsr<int, NoValue>(b);
  const BundleLaunch bundles = planBundles(context, a, b, chunk);
  launch(context, countBundles, {bundles.blocks, kBundleWarps * kWarpSize}, first, second, counts,
         chunk, bundles);
  launch(context, countLightRows, {smallBlocks(context, chunk), kSmallBlockThreads}, first, second,
         counts, chunk);
}

void listLeftRows(Context& context, const CsrOperand& a, const CsrOperand& b, const CsrOperand& c,
                  const RowChunk& chunk) {
  launch(context, listLightRows, {smallBlocks(context, chunk), kSmallBlockThreads},
         typedCsr<int, NoValue>(a), typedCsr<int, NoValue>(b), address<const int>(c.positions),
         address<int>(c.coordinates), chunk);
  if (chunk.heavy) {
    listHeavyRows(context, a, b, c, chunk);
    emptyHeavyQueue(context, chunk);
  }
}

}  // namespace spargo::cuda::spgemm
