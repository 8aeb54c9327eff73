// The columns and values of short rows in one pass. A warp sums a bundle's products beside their
// keys in a hash table, and sorts only the distinct keys.
#pragma once

#include "runtime/cuda/products/spgemm/bundles.cuh"
#include "runtime/cuda/products/spgemm/segment_sums.cuh"

namespace spargo::cuda::spgemm {

template <typename Value>
struct BundleSums {
  using Table = KeyTable<Warp, 2 * kBundleEntries>;
  using Walk = ProductWalk<Warp, int, Value>;

  /// Atomic additions to scattered slots would take several times as long as these turns.
  __device__ void gather(const Walk& walk) {
    table.clear();
    fillWords<Warp>(sums, 0);
    walk.forEach(stage, false, {}, [&](const auto& products) {
      constexpr int kSteps = std::remove_cvref_t<decltype(products)>::kSteps;
      Table::Placed placed[kSteps];
      insertProducts(table, products, rowKeys, placed);
#pragma unroll
      for (int step = 0; step < kSteps; ++step)
        addInTurns(sums, placed[step].slot, products.values[step], products.rowStarts[step]);
    });
  }

  alignas(16) Value sums[2 * kBundleEntries];
  Table table;
  alignas(16) Key sorted[kBundleEntries];
  Key rowKeys[kWarpSize];
  typename Walk::Stage stage;
};

/// Writes the result's `columns` too. Leaves longer rows in the light queue.
template <typename Value>
__global__ __launch_bounds__(kBundleWarps* kWarpSize,
                             12) void sumBundles(SumPass<int, Value> pass, int* columns,
                                                 RowChunk chunk, BundleLaunch launch) {
  __shared__ BundleSums<Value> memories[kBundleWarps];
  BundleSums<Value>& memory = memories[warpId()];
  const RowRun run(chunk, launch);
  if (run.rows() <= 0)
    return;
  const RunPositions inA = run.positionsIn(pass.a.positions);
  const RunPositions inC = run.positionsIn(pass.c.positions);

  bool leavesOwnRow = false;
  for (int first = 0, end; first < run.rows(); first = end) {
    const int firstEntry = inA.firstOf(first), firstPlace = inC.firstOf(first);
    end = run.bundleEnd(
        first, inA.end - firstEntry <= kWarpSize && inC.end - firstPlace <= kBundleEntries);
    int entries = inC.endOf(end) - firstPlace;
    if (entries == 0)
      continue;
    if (entries > kBundleEntries) {
      leavesOwnRow |= Warp::rank() == first;
      continue;
    }
    typename BundleSums<Value>::Walk walk(pass.a, pass.b, firstEntry, inA.endOf(end) - firstEntry);
    int products = productsOf(walk);
    if (products > kLoneRowProducts && end > first + 1) {
      end = run.shorten(walk, inA, first, end, kLoneRowProducts);
      entries = inC.endOf(end) - firstPlace;
      products = productsOf(walk);
    }
    if (products > kLoneRowProducts) {
      leavesOwnRow |= Warp::rank() == first;
      continue;
    }

    run.keyRuns(walk, inA, first, end, memory.rowKeys);
    memory.gather(walk);
    memory.table.list(memory.sorted);
#pragma unroll 1
    for (int place = Warp::rank(); place < entries; place += kWarpSize) {
      const Key key = memory.sorted[place];
      columns[firstPlace + place] = run.columnOf(key);
      pass.c.values[firstPlace + place] = pass.alpha(memory.sums[memory.table.slotOf(key)]);
    }
    __syncwarp();
  }
  leaveLightRows(chunk, run.task(laneId()), leavesOwnRow);
}

}  // namespace spargo::cuda::spgemm
