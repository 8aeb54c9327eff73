// Bitonic sorts in the registers of a warp or a block.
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

/// The stages of a bitonic network within a thread, from items `distance` apart down to neighbours.
template <typename Item, int kCount>
__device__ void mergeItems(Item (&items)[kCount], int distance, bool mirrorsFirst) {
#pragma unroll
  for (int stage = kCount / 2; stage > 0; stage /= 2) {
#pragma unroll
    for (int low = 0; low < kCount; ++low) {
      if (stage > distance || (low & stage) != 0)
        continue;
      const int high = low ^ (mirrorsFirst && stage == distance ? 2 * stage - 1 : stage);
      const Item least = min(items[low], items[high]);
      items[high] = max(items[low], items[high]);
      items[low] = least;
    }
  }
}

/// One stage between threads `distance` apart, or with `mirrors` between the two halves of a group
/// of twice as many, the second turned round.
template <typename Team, typename Item, int kCount>
__device__ void compareThreads(Item (&items)[kCount], int distance, bool mirrors, Item* shared) {
  const int partnerMask = mirrors ? 2 * distance - 1 : distance;
  const bool leavesWarp = !Team::kIsWarp && distance >= kWarpSize;
  if (leavesWarp) {
    Team::sync();
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      shared[i * Team::kThreads + Team::rank()] = items[i];
    Team::sync();
  }
  Item others[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    const int other = mirrors ? kCount - 1 - i : i;
    others[i] = leavesWarp ? shared[other * Team::kThreads + (Team::rank() ^ partnerMask)]
                           : __shfl_xor_sync(kWholeWarp, items[other], partnerMask);
  }
  const bool keepsLeast = (Team::rank() & distance) == 0;
#pragma unroll
  for (int i = 0; i < kCount; ++i)
    items[i] = keepsLeast ? min(items[i], others[i]) : max(items[i], others[i]);
}

/// Sorts `kCount` items a thread, a power of two. Item i of thread t is number kCount t + i, so the
/// commonest stages need no other thread. A block needs `shared` memory for all its items.
template <typename Team, typename Item, int kCount>
__device__ void sortInTeam(Item (&items)[kCount], Item* shared = nullptr) {
#pragma unroll
  for (int half = 1; half < kCount; half *= 2)
    mergeItems(items, half, true);
#pragma unroll
  for (int half = 1; half < Team::kThreads; half *= 2) {
#pragma unroll
    for (int distance = Team::kThreads / 2; distance > 0; distance /= 2)
      if (distance <= half)
        compareThreads<Team>(items, distance, distance == half, shared);
    mergeItems(items, kCount / 2, false);
  }
}

}  // namespace spargo::cuda::spgemm
