// Bitonic sorts in the registers of a warp.
#pragma once

#include "runtime/cuda/products/spgemm/team.cuh"

namespace spargo::cuda::spgemm {

/// One stage of a bitonic network across the lanes.
template <typename Index>
__device__ Index compareLanes(Index own, int partnerMask, int distance) {
  const Index other = __shfl_xor_sync(kWholeWarp, own, partnerMask);
  return (laneId() & distance) == 0 ? min(own, other) : max(own, other);
}

/// Sorts a bitonic sequence in each group of twice `distance` lanes.
template <typename Index>
__device__ Index mergeLanes(Index own, int distance) {
#pragma unroll
  for (; distance > 0; distance /= 2)
    own = compareLanes(own, distance, distance);
  return own;
}

template <typename Index>
__device__ Index sortLanes(Index own) {
#pragma unroll
  for (int span = 2; span <= kWarpSize; span *= 2)
    own = mergeLanes(compareLanes(own, span - 1, span / 2), span / 4);
  return own;
}

/// Sorts `kCount` items a lane, a power of two. Item i of lane l is number 32 i + l.
template <typename Item, int kCount>
__device__ void sortAcrossLanes(Item (&items)[kCount]) {
  const auto order = [](Item& low, Item& high) {
    const Item least = min(low, high);
    high = max(low, high);
    low = least;
  };
#pragma unroll
  for (Item& item : items)
    item = sortLanes(item);
#pragma unroll
  for (int half = 1; half < kCount; half *= 2) {
    // Every second sorted run is turned round, which makes a bitonic sequence of each pair.
    Item turned[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      turned[i] = (i & half) == 0
                      ? items[i]
                      : __shfl_xor_sync(kWholeWarp, items[i ^ (half - 1)], kWarpSize - 1);
#pragma unroll
    for (int distance = kCount / 2; distance > 0; distance /= 2)
#pragma unroll
      for (int i = 0; i < kCount; ++i)
        if (distance <= half && (i & distance) == 0)
          order(turned[i], turned[i | distance]);
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      items[i] = mergeLanes(turned[i], kWarpSize / 2);
  }
}

}  // namespace spargo::cuda::spgemm
