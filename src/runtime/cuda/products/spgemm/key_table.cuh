// A set of 32-bit keys in shared memory, in which each key keeps the slot that it got.
#pragma once

#include <cstdint>

#include "runtime/cuda/products/spgemm/lane_sort.cuh"

namespace spargo::cuda::spgemm {

using Key = std::uint32_t;
inline constexpr Key kNoKey = 0xffffffffU;

template <typename Item, int kCount>
struct alignas(sizeof(Item) * kCount < 16 ? sizeof(Item) * kCount : 16) Items {
  Item items[kCount];
};

/// Sets each word of an aligned array. The team must synchronise afterwards.
template <typename Team, typename Item, int kCount>
__device__ void fillWords(Item (&items)[kCount], std::uint32_t word) {
  constexpr int kRoundBytes = sizeof(uint4) * Team::kThreads, kBytes = sizeof(Item) * kCount;
  constexpr int kRounds = kBytes / kRoundBytes;
  static_assert(kBytes % kRoundBytes == 0);
#pragma unroll
  for (int round = 0; round < kRounds; ++round)
    reinterpret_cast<uint4*>(items)[round * Team::kThreads + Team::rank()] = {word, word, word,
                                                                              word};
}

/// It must never fill up.
template <typename Team, int kSlots>
class KeyTable {
  static_assert((kSlots & (kSlots - 1)) == 0);

public:
  struct Placed {
    int slot;  ///< Negative for kNoKey.
    bool isNew;
  };

  __device__ void clear() { fillWords<Team>(keys_, kNoKey); }

  /// The first tries of all keys are under way together.
  template <int kCount>
  __device__ void insert(const Key (&keys)[kCount], Placed (&placed)[kCount]) {
    Key found[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      found[i] = keys[i] != kNoKey ? atomicCAS(keys_ + homeOf(keys[i]), kNoKey, keys[i]) : kNoKey;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      int slot = homeOf(keys[i]);
      while (found[i] != kNoKey && found[i] != keys[i]) {
        slot = after(slot, keys[i]);
        found[i] = atomicCAS(keys_ + slot, kNoKey, keys[i]);
      }
      placed[i] = {keys[i] != kNoKey ? slot : -1, found[i] != keys[i]};
    }
  }

  /// For a key that is there.
  __device__ int slotOf(Key key) const {
    int slot = homeOf(key);
    while (keys_[slot] != key)
      slot = after(slot, key);
    return slot;
  }

  /// Writes the keys in order to the start of `sorted`, and synchronises the team.
  template <int kRoom>
  __device__ void list(Key (&sorted)[kRoom]) const {
    constexpr int kRounds = kSlots / 4 / Team::kThreads;
    Items<Key, 4> own[kRounds];
    int count = 0;
#pragma unroll
    for (int round = 0; round < kRounds; ++round) {
      own[round] =
          reinterpret_cast<const Items<Key, 4>*>(keys_)[round * Team::kThreads + Team::rank()];
#pragma unroll
      for (const Key key : own[round].items)
        count += key != kNoKey;
    }
    const Prefix<int> place = Team::prefix(count);
    Key* next = sorted + place.before;
#pragma unroll
    for (int round = 0; round < kRounds; ++round) {
#pragma unroll
      for (const Key key : own[round].items)
        if (key != kNoKey)
          *next++ = key;
    }
    Team::sync();

    static_assert(kRoom == 8 * Team::kThreads);
    if (Team::kIsWarp && place.total <= 2 * Team::kThreads)
      sort<2>(sorted, place.total);
    else if (place.total <= 4 * Team::kThreads)
      sort<4>(sorted, place.total);
    else
      sort<8>(sorted, place.total);
    Team::sync();
  }

private:
  static constexpr Key kGoldenRatio = 0x9e3779b1U;

  __device__ static int homeOf(Key key) { return key * kGoldenRatio / (kNoKey / kSlots + 1); }
  /// A warp waits for its longest search, which a step of each key's own keeps short.
  __device__ static int after(int slot, Key key) {
    return (slot + (key * kGoldenRatio >> 7 | 1)) % kSlots;
  }

  template <int kCount>
  __device__ static void sort(Key* keys, int count) {
    auto& stored = reinterpret_cast<Items<Key, kCount>*>(keys)[Team::rank()];
    Items<Key, kCount> own = stored;
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      if (Team::rank() * kCount + i >= count)
        own.items[i] = kNoKey;
    sortInTeam<Team>(own.items, keys);
    if constexpr (!Team::kIsWarp)
      Team::sync();
    stored = own;
  }

  alignas(16) Key keys_[kSlots];
};

}  // namespace spargo::cuda::spgemm
