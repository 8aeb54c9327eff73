// The values of a product whose pattern is known: the tiers' kernels.
#pragma once

#include <cstdint>

#include "runtime/cuda/products/spgemm/bundle_sums.cuh"
#include "runtime/cuda/products/spgemm/kernels.h"
#include "runtime/cuda/products/spgemm/numeric.h"
#include "runtime/cuda/products/spgemm/segment_sums.cuh"
#include "runtime/cuda/products/spgemm/symbolic.cuh"
#include "runtime/cuda/products/spgemm/tiny_rows.cuh"

namespace spargo::cuda::spgemm {

using Block = Team<kBlockThreads>;
/// On a processor, by their shared memory. Aiming at more would only spill registers.
inline constexpr int kBlocksThatFit = 4;

template <typename Index, typename Value>
using WarpSums = SumMemory<Warp, Index, Value, kWarpSumBytes>;
template <typename Index, typename Value>
using BlockSums = SumMemory<Block, Index, Value, kBlockSumBytes>;

template <typename Index, typename Value, int kBytes>
inline constexpr int kSegmentEntries = segmentEntries(kBytes, sizeof(Value), sizeof(Index));

/// A row's entries in the result, cut into the fewest equal segments that a team can sum.
template <typename Index>
struct ResultRow {
  __device__ ResultRow(const Index* positions, std::int64_t row)
      : first(positions[row]), entries(positions[row + 1] - first) {}

  __device__ std::uint32_t segments(int mostEntries) const {
    return (entries - 1) / mostEntries + 1;
  }

  template <typename Team, typename Value, int kBytes>
  __device__ void sum(std::uint32_t segment, const SumPass<Index, Value>& pass,
                      const ProductWalk<Team, Index, Value>& walk,
                      SumMemory<Team, Index, Value, kBytes>& memory) const {
    const std::uint32_t count = segments(kSegmentEntries<Index, Value, kBytes>);
    Index offset = 0, length = entries;
    if (count > 1) {
      length = (entries - 1) / count + 1;
      offset = segment * length;
      length = min(length, entries - offset);
    }
    sumSegment(pass, walk, first + offset, length, count > 1, memory);
  }

  Index first, entries;
};

template <typename Index, typename Value>
__global__ __launch_bounds__(kTinyBlockThreads) void tinySums(SumPass<Index, Value> pass,
                                                              RowChunk chunk) {
  const std::uint32_t task = blockIdx.x * kTinyBlockThreads + threadIdx.x;
  const std::int64_t row = chunk.firstRow + task;
  const bool exists = task < chunk.rows;
  const Index firstPlace = exists ? pass.c.positions[row] : 0;
  RowMerge<Index, Value> merge(pass.a, pass.b, row, exists);
  leaveLightRows(chunk, task, !merge.isTiny());
  writeMerged(merge, pass.c.values, firstPlace,
              [&](auto entry) { return pass.alpha(entry.value); });
}

/// What the warps' kernel takes, and into what it cuts the rows that it leaves.
enum class WarpWork { LightRowsLeavingToBlocks, LightRowsLeavingToWarps, HeavySegments };

template <typename Index, typename Value>
__global__ __launch_bounds__(kWarpsPerBlock* kWarpSize) void warpSums(SumPass<Index, Value> pass,
                                                                      RowChunk chunk, WarpWork work,
                                                                      std::uint32_t runLength) {
  constexpr int kWarpEntries = kSegmentEntries<Index, Value, kWarpSumBytes>;
  constexpr int kBlockEntries = kSegmentEntries<Index, Value, kBlockSumBytes>;
  __shared__ WarpSums<Index, Value> memory[kWarpsPerBlock];
  const bool takesHeavy = work == WarpWork::HeavySegments;
  const std::uint32_t count = takesHeavy ? HeavyTasks(chunk).count() : lightCount(chunk);

  forWarpShare(count, runLength, [&](std::uint32_t number) {
    const RowTask task =
        takesHeavy ? HeavyTasks(chunk)[number] : RowTask{lightRow(chunk, number), 0};
    const ResultRow<Index> result(pass.c.positions, chunk.firstRow + task.row);
    const ProductWalk<Warp, Index, Value> walk(pass.a, pass.b, chunk.firstRow + task.row);
    if (result.entries == 0)
      return;
    if (chunk.heavy && !takesHeavy) {
      const int products = walk.factorEntries() > kWarpFactorEntries
                               ? INT32_MAX
                               : walk.template measure<false>().products;
      if (result.entries > kWarpEntries || products > chunk.warpProducts) {
        const bool toWarps = work == WarpWork::LightRowsLeavingToWarps;
        return leaveHeavyRow(
            chunk, task.row,
            toWarps ? result.segments(kWarpEntries) : result.segments(kBlockEntries),
            products > kHeaviestFactor * chunk.warpProducts);
      }
    }
    result.sum(task.segment, pass, walk, memory[warpId()]);
  });
}

template <typename Index, typename Value>
__global__ __launch_bounds__(kBlockThreads,
                             kBlocksThatFit) void blockSums(SumPass<Index, Value> pass,
                                                            RowChunk chunk) {
  extern __shared__ uint4 sharedMemory[];
  auto& memory = *reinterpret_cast<BlockSums<Index, Value>*>(sharedMemory);
  forBlockShare(chunk, [&](RowTask task) {
    const ResultRow<Index> result(pass.c.positions, chunk.firstRow + task.row);
    const ProductWalk<Block, Index, Value> walk(pass.a, pass.b, chunk.firstRow + task.row);
    result.sum(task.segment, pass, walk, memory);
  });
}

/// Writes all columns, and leaves the values of the rows in the light queue.
template <typename Value>
void sumInBundles(Context& context, const NumericJob& job, const SumPass<int, Value>& pass,
                  const RowChunk& chunk) {
  const BundleLaunch bundles = planBundles(context, job.a, job.b, chunk);
  launch(context, sumBundles<Value>, {bundles.blocks, kBundleWarps * kWarpSize}, pass,
         address<int>(job.c.coordinates), chunk, bundles);
  if (chunk.light)
    listLeftRows(context, job.a, job.b, job.c, chunk);
}

template <typename Index, typename Value>
void sumChunkAs(Context& context, const NumericJob& job, const RowChunk& chunk) {
  const SumPass<Index, Value> pass{typedCsr<Index, Value>(job.a),
                                   typedCsr<Index, Value>(job.b),
                                   typedCsr<Index, Value>(job.c),
                                   Multiplier<Value>(job.alpha),
                                   job.masked,
                                   address<Index>(job.hits),
                                   job.deterministic};
  const auto launchWarps = [&](WarpWork work, WarpLaunch warps) {
    launch(context, warpSums<Index, Value>, {warps.blocks, kWarpsPerBlock * kWarpSize}, pass, chunk,
           work, warps.runLength);
  };

  if (job.firstTier == FirstTier::Threads)
    launch(context, tinySums<Index, Value>,
           {ceilDiv(chunk.rows, kTinyBlockThreads), kTinyBlockThreads}, pass, chunk);
  if constexpr (std::is_same_v<Index, int>)
    if (job.firstTier == FirstTier::Bundles)
      sumInBundles(context, job, pass, chunk);
  if (job.firstTier == FirstTier::Warps || chunk.light)
    launchWarps(
        job.deterministic ? WarpWork::LightRowsLeavingToWarps : WarpWork::LightRowsLeavingToBlocks,
        planWarps(context, chunk.rows, chunk.light != nullptr));
  if (chunk.heavy && job.deterministic) {
    launchWarps(WarpWork::HeavySegments, planWarps(context, chunk.heavyCapacity, true));
  } else if (chunk.heavy) {
    constexpr std::size_t kSharedBytes = sizeof(BlockSums<Index, Value>);
    launch(context, blockSums<Index, Value>,
           {residentBlocks(context, chunk, kSharedBytes), kBlockThreads, kSharedBytes}, pass,
           chunk);
  }
}

template <typename Value>
void sumChunk(Context& context, const NumericJob& job, const RowChunk& chunk) {
  visitIndexType(job.c, [&]<typename Index>() { sumChunkAs<Index, Value>(context, job, chunk); });
}

}  // namespace spargo::cuda::spgemm
