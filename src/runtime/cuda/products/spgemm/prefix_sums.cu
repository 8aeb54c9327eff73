// Each block owns a slice: one launch sums the slices, and a second scans them.
#include <algorithm>

#include "runtime/cuda/products/spgemm/prefix_sums.h"
#include "runtime/cuda/products/spgemm/team.cuh"
#include "support/numeric.h"

namespace spargo::cuda::spgemm {
namespace {

using Block = Team<1024>;
constexpr int kItemsPerThread = 4;
constexpr std::int64_t kTileItems = Block::kThreads * kItemsPerThread;
/// A second launch costs about as much as this many tiles in one block.
constexpr std::int64_t kMostTilesOfOneLaunch = 3;
constexpr std::int64_t kMostSlices = 256;

template <typename Index>
__global__ __launch_bounds__(Block::kThreads) void sumSlices(const Index* items, std::int64_t count,
                                                             std::int64_t slice,
                                                             std::int64_t* sums) {
  const std::int64_t end = min(count, (blockIdx.x + 1) * slice);
  std::int64_t sum = 0;
  for (std::int64_t item = blockIdx.x * slice + threadIdx.x; item < end; item += Block::kThreads)
    sum += items[item];
  sum = Block::reduce<Sum>(sum, std::int64_t{0});
  if (threadIdx.x == 0)
    sums[blockIdx.x] = sum;
}

template <typename Index>
__global__ __launch_bounds__(Block::kThreads) void scanSlices(Index* items, std::int64_t count,
                                                              std::int64_t slice,
                                                              const std::int64_t* sums,
                                                              std::int64_t* total) {
  static_assert(kMostSlices <= Block::kThreads);
  std::int64_t running = threadIdx.x < blockIdx.x ? sums[threadIdx.x] : 0;
  running = Block::reduce<Sum>(running, std::int64_t{0});
  const std::int64_t end = min(count, (blockIdx.x + 1) * slice);
  for (std::int64_t tile = blockIdx.x * slice; tile < end; tile += kTileItems) {
    const std::int64_t first = tile + threadIdx.x * kItemsPerThread;
    Index own[kItemsPerThread];
    std::int64_t sum = 0;
#pragma unroll
    for (int item = 0; item < kItemsPerThread; ++item)
      sum += own[item] = first + item < end ? items[first + item] : 0;
    const Prefix<std::int64_t> prefix = Block::prefix(sum);
    sum = running + prefix.before;
#pragma unroll
    for (int item = 0; item < kItemsPerThread; ++item) {
      if (first + item < end)
        items[first + item] = static_cast<Index>(sum);
      sum += own[item];
    }
    running += prefix.total;
  }
  if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) {
    items[count] = static_cast<Index>(running);
    if (total)
      *total = running;
  }
}

template <typename Index>
void scan(Context& context, Index* items, std::int64_t count, std::int64_t* total) {
  const std::int64_t tiles = std::max<std::int64_t>(1, ceilDiv(count, kTileItems));
  const std::int64_t sliceTiles =
      tiles <= kMostTilesOfOneLaunch ? tiles : ceilDiv(tiles, kMostSlices);
  const std::int64_t slices = ceilDiv(tiles, sliceTiles), slice = sliceTiles * kTileItems;
  const DeviceMemory sums = context.allocate((slices - 1) * sizeof(std::int64_t));
  launch(context, sumSlices<Index>, {slices - 1, Block::kThreads}, items, count, slice,
         address<std::int64_t>(sums));
  launch(context, scanSlices<Index>, {slices, Block::kThreads}, items, count, slice,
         address<std::int64_t>(sums), total);
}

}  // namespace

void takePrefixSums(Context& context, DevicePtr indices, bool wide, std::int64_t count,
                    DevicePtr total) {
  if (wide)
    scan(context, address<std::int64_t>(indices), count, address<std::int64_t>(total));
  else
    scan(context, address<std::int32_t>(indices), count, address<std::int64_t>(total));
}

}  // namespace spargo::cuda::spgemm
