// The kernels' side of row_queues.h: taking tasks, and leaving them to the next tier.
#pragma once

#include <cstdint>

#include "runtime/cuda/products/spgemm/row_queues.h"
#include "runtime/cuda/products/spgemm/team.cuh"
#include "runtime/cuda/products/spgemm/tiers.h"

namespace spargo::cuda::spgemm {

/// Called by whole warps. The rows of a warp stay together, and in order.
__device__ inline void leaveLightRows(const RowChunk& chunk, std::uint32_t row, bool leaves) {
  const Prefix<int> leaving = Warp::prefixCount(leaves);
  if (leaving.total == 0)
    return;
  std::uint32_t first = 0;
  if (laneId() == 0)
    first = atomicAdd(&chunk.counters->light, leaving.total);
  first = __shfl_sync(kWholeWarp, first, 0);
  if (leaves)
    chunk.light[first + leaving.before] = row;
}

/// Called by a whole warp for one row.
__device__ inline void leaveHeavyRow(const RowChunk& chunk, std::uint32_t row,
                                     std::uint32_t segments, bool heaviest) {
  std::uint32_t first = 0;
  if (laneId() == 0)
    first = atomicAdd(heaviest ? &chunk.counters->heaviest : &chunk.counters->heavy, segments);
  first = __shfl_sync(kWholeWarp, first, 0);
  if (!heaviest)
    first = chunk.heavyCapacity - first - segments;
  for (std::uint32_t segment = laneId(); segment < segments; segment += kWarpSize)
    chunk.heavy[first + segment] = {row, segment};
}

class HeavyTasks {
public:
  __device__ explicit HeavyTasks(const RowChunk& chunk)
      : chunk_(chunk),
        heaviest_(chunk.counters->heaviest),
        count_(heaviest_ + chunk.counters->heavy) {}

  __device__ std::uint32_t count() const { return count_; }
  __device__ RowTask operator[](std::uint32_t task) const {
    return chunk_.heavy[task < heaviest_ ? task : chunk_.heavyCapacity - 1 - (task - heaviest_)];
  }

private:
  const RowChunk& chunk_;
  std::uint32_t heaviest_, count_;
};

/// Runs `work(task)` for this warp's share of the numbers below `count`.
template <typename Work>
__device__ void forWarpShare(std::uint32_t count, std::uint32_t runLength, Work work) {
  for (std::uint32_t run = blockIdx.x * runLength; run < count; run += gridDim.x * runLength) {
    const std::uint32_t end = min(count, run + runLength);
    for (std::uint32_t task = run + warpId(); task < end; task += kWarpsPerBlock) {
      work(task);
      __syncwarp();
    }
  }
}

__device__ inline std::uint32_t lightCount(const RowChunk& chunk) {
  return chunk.light ? chunk.counters->light : chunk.rows;
}
__device__ inline std::uint32_t lightRow(const RowChunk& chunk, std::uint32_t task) {
  return chunk.light ? chunk.light[task] : task;
}

/// Runs `work(task)` for heavy tasks until none is left for this block.
template <typename Work>
__device__ void forBlockShare(const RowChunk& chunk, Work work) {
  __shared__ std::uint32_t next;
  const HeavyTasks tasks(chunk);
  for (std::uint32_t task = blockIdx.x; task < tasks.count(); task = next) {
    // Asking for the next task now hides the wait for the answer.
    const std::uint32_t taken = threadIdx.x == 0 ? atomicAdd(&chunk.counters->taken, 1) : 0;
    work(tasks[task]);
    __syncthreads();
    if (threadIdx.x == 0)
      next = gridDim.x + taken;
    __syncthreads();
  }
}

}  // namespace spargo::cuda::spgemm
