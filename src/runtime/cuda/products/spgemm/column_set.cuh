// The columns of one row, or of a range of it, in shared memory. They are held as 32-bit words of
// a bitmap: all words of the range if it is short enough, and else a hash table of those in use.
#pragma once

#include <cstdint>

#include "runtime/cuda/products/spgemm/lane_sort.cuh"
#include "runtime/cuda/products/spgemm/product_walk.cuh"

namespace spargo::cuda::spgemm {

template <typename Team, int kWords>
struct ColumnSetMemory {
  static constexpr int kStagedColumns = 256;
  std::uint32_t words[kWords];
  /// For each warp, the bits of 32 words on their way out.
  std::uint16_t staged[Team::kWarps][kStagedColumns];
};

template <typename Team, typename Index, int kWords>
class ColumnSet {
  static constexpr std::uint32_t kNoKey = 0xffffffffU;
  /// A warp sorts so many slots in its registers.
  static constexpr int kSlotBits = 8;

public:
  using Memory = ColumnSetMemory<Team, kWords>;
  static constexpr std::int64_t kBitmapColumns = kWords * 32;
  static constexpr int kMostSlots = kWords / 2;
  /// The words of a range are numbered in 32 bits.
  static constexpr std::int64_t kWidestRange = std::int64_t{1} << 36;

  /// Empties the memory for at most `bound` columns within `columns`. With `mayGiveUp`, a crowded
  /// hash table counts as full.
  __device__ ColumnSet(Memory& memory, ColumnRange<Index> columns, int bound, bool mayGiveUp)
      : memory_(memory), firstColumn_(columns.first) {
    constexpr int kMostCheaplySorted = 128, kCrowdedProbes = 32;
    const Index words = (columns.last - columns.first) / 32 + 1;
    hasShortKeys_ = words < 1 << (32 - kSlotBits);
    hashed_ = words > kWords || (bound <= kMostCheaplySorted && words > 2 * bound);
    size_ = hashed_ ? min(kMostSlots, max(kWarpSize, ceilPowerOfTwo(2 * bound))) : words;
    mostProbes_ = mayGiveUp ? kCrowdedProbes : size_;
#pragma unroll 1
    for (int word = Team::rank(); word < size_; word += Team::kThreads) {
      masks()[word] = 0;
      if (hashed_)
        keys()[word] = kNoKey;
    }
  }

  /// Adds the columns of the walk's products. Returns false if they did not fit.
  template <typename Walk>
  __device__ bool gather(const Walk& walk, typename Walk::Stage& stage, bool narrows,
                         ColumnRange<Index> columns) {
    bool full = false;
    walk.forEach(stage, narrows, columns, [&](const auto& products) {
      constexpr int kSteps = std::remove_cvref_t<decltype(products)>::kSteps;
      std::uint32_t words[kSteps], bits[kSteps];
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        const Index offset = products.columns[step] - firstColumn_;
        words[step] = offset >> 5;
        bits[step] = bitsOfRun(offset, products.exists(step));
      }
      if (hashed_) {
#pragma unroll
        for (int step = 0; step < kSteps; ++step)
          if (bits[step] != 0 && !full)
            full = !insertHashed(words[step], bits[step]);
      } else {
#pragma unroll
        for (int step = 0; step < kSteps; ++step)
          if (bits[step] != 0)
            atomicOr(masks() + words[step], bits[step]);
      }
    });
    return !(hashed_ && Team::any(full));
  }

  __device__ int count() const {
    int count = 0;
#pragma unroll 1
    for (int word = Team::rank(); word < size_; word += Team::kThreads)
      count += __popc(masks()[word]);
    return Team::template reduce<Sum>(count, 0);
  }

  /// Writes the columns in order, and returns their number.
  __device__ int list(Index* out) {
    if (hashed_) {
      dropEmptySlots();
      sortSlots();
    }
    const int share = (size_ + Team::kThreads - 1) / Team::kThreads * kWarpSize;
    const int first = Team::warp() * share, end = min(first + share, size_);
    int written = 0, total = 0;
    if constexpr (!Team::kIsWarp) {
#pragma unroll 1
      for (int word = first + laneId(); word < end; word += kWarpSize)
        total += __popc(masks()[word]);
      const Prefix<int> warps = Team::prefixOfWarps(warpReduce<Sum>(total));
      written = warps.before;
      total = warps.total;
    }
#pragma unroll 1
    for (int group = first; group < end; group += kWarpSize) {
      const int word = group + laneId();
      const std::uint32_t mask = word < end ? masks()[word] : 0;
      if (__any_sync(kWholeWarp, mask != 0))
        written += listWords(hashed_ && word < end ? keys()[word] : word, mask, out + written);
    }
    return Team::kIsWarp ? written : total;
  }

private:
  __device__ static int ceilPowerOfTwo(int number) { return 1 << (32 - __clz(number - 1)); }

  __device__ std::uint32_t* masks() const { return memory_.words; }
  __device__ std::uint32_t* keys() const { return memory_.words + kMostSlots; }

  /// Atomics on one word take turns. So of the lanes that hold consecutive columns of one word, the
  /// first gets the bits of all and the others none.
  __device__ static std::uint32_t bitsOfRun(Index offset, bool exists) {
    const int bit = offset & 31;
    const bool follows = __shfl_up_sync(kWholeWarp, offset, 1) + 1 == offset && bit != 0;
    const unsigned later = __ballot_sync(kWholeWarp, follows) >> 1 >> laneId();
    return exists && !follows ? (later ^ (later + 1)) << bit : 0;
  }

  __device__ bool insertHashed(std::uint32_t key, std::uint32_t bits) {
    constexpr std::uint32_t kGoldenRatio = 0x9e3779b1U;
    std::uint32_t slot = __umulhi(key * kGoldenRatio, size_);
    // A warp waits for its longest search, which a step of each key's own keeps short.
    const std::uint32_t step = key * kGoldenRatio >> 7 | 1;
#pragma unroll 1
    for (int probe = 0; probe < mostProbes_; ++probe, slot = (slot + step) & (size_ - 1)) {
      const std::uint32_t found = atomicCAS(keys() + slot, kNoKey, key);
      if (found == kNoKey || found == key) {
        atomicOr(masks() + slot, bits);
        return true;
      }
    }
    return false;
  }

  __device__ void dropEmptySlots() {
    int kept = 0;
#pragma unroll 1
    for (int group = 0; group < size_; group += Team::kThreads) {
      const int slot = group + Team::rank();
      const std::uint32_t mask = slot < size_ ? masks()[slot] : 0;
      const std::uint32_t key = slot < size_ ? keys()[slot] : kNoKey;
      const Prefix<int> used = Team::prefixCount(mask != 0);
      Team::sync();
      if (mask != 0) {
        keys()[kept + used.before] = key;
        masks()[kept + used.before] = mask;
      }
      kept += used.total;
    }
    size_ = kept;
    Team::sync();
  }

  __device__ void sortSlots() {
    if (size_ <= Team::kThreads)
      sortByRank();
    else if (!Team::kIsWarp || !hasShortKeys_ || size_ > 1 << kSlotBits)
      sortByNetwork();
    else if (size_ <= 2 * kWarpSize)
      sortInRegisters<2>();
    else if (size_ <= 4 * kWarpSize)
      sortInRegisters<4>();
    else
      sortInRegisters<8>();
    Team::sync();
  }

  template <int kCount>
  __device__ void sortInRegisters() {
    const auto slotOf = [](int i) { return kCount * laneId() + i; };
    std::uint32_t items[kCount], sortedMasks[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      items[i] = slotOf(i) < size_ ? keys()[slotOf(i)] << kSlotBits | slotOf(i) : kNoKey;
    sortInTeam<Warp>(items);
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      sortedMasks[i] = masks()[items[i] % (1 << kSlotBits)];
    Team::sync();
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      if (slotOf(i) < size_) {
        keys()[slotOf(i)] = items[i] >> kSlotBits;
        masks()[slotOf(i)] = sortedMasks[i];
      }
  }

  __device__ void sortByRank() {
    const bool holds = Team::rank() < size_;
    const std::uint32_t key = holds ? keys()[Team::rank()] : 0;
    const std::uint32_t mask = holds ? masks()[Team::rank()] : 0;
    int rank = 0;
    for (int slot = 0; holds && slot < size_; ++slot)
      rank += keys()[slot] < key;
    Team::sync();
    if (holds) {
      keys()[rank] = key;
      masks()[rank] = mask;
    }
  }

  /// A bitonic network whose comparators all point one way, so slots past the end need not exist.
  __device__ void sortByNetwork() {
    const int padded = ceilPowerOfTwo(size_);
    for (int span = 2; span <= padded; span *= 2) {
      for (int distance = span / 2; distance > 0; distance /= 2) {
#pragma unroll 1
        for (int pair = Team::rank(); pair < padded / 2; pair += Team::kThreads) {
          const int low = 2 * pair - (pair & (distance - 1));
          const int high = low ^ (distance == span / 2 ? span - 1 : distance);
          if (high < size_ && keys()[low] > keys()[high]) {
            exchange(keys(), low, high);
            exchange(masks(), low, high);
          }
        }
        Team::sync();
      }
    }
  }

  __device__ static void exchange(std::uint32_t* items, int first, int second) {
    const std::uint32_t held = items[first];
    items[first] = items[second];
    items[second] = held;
  }

  /// Writes the columns of a word from each lane with coalesced stores, and returns their number.
  __device__ int listWords(std::uint32_t word, std::uint32_t mask, Index* out) {
    const Prefix<int> place = Warp::prefix(__popc(mask));
    const Index base = firstColumn_ + (static_cast<Index>(mask != 0 ? word : 0) << 5);
    if (place.total > Memory::kStagedColumns) {
      for (int lane = 0; lane < kWarpSize; ++lane) {
        const std::uint32_t bits = __shfl_sync(kWholeWarp, mask, lane);
        const int before = __shfl_sync(kWholeWarp, place.before, lane);
        const Index first = __shfl_sync(kWholeWarp, base, lane);
        if (bits >> laneId() & 1)
          out[before + __popc(bits & lanesBelow())] = first + laneId();
      }
      return place.total;
    }
    std::uint16_t* staged = memory_.staged[Team::rank() / kWarpSize];
    for (int next = place.before; mask != 0; mask &= mask - 1)
      staged[next++] = laneId() << 5 | (__ffs(mask) - 1);
    __syncwarp();
#pragma unroll 1
    for (int step = 0; step < place.total; step += kWarpSize) {
      const int item = step + laneId();
      const int code = item < place.total ? staged[item] : 0;
      const Index first = __shfl_sync(kWholeWarp, base, code >> 5);
      if (item < place.total)
        out[item] = first + (code & 31);
    }
    __syncwarp();
    return place.total;
  }

  Memory& memory_;
  Index firstColumn_;
  bool hashed_;
  bool hasShortKeys_;  ///< They leave room for a slot's number.
  int size_;           ///< Words of the bitmap, or slots of the table.
  int mostProbes_;
};

}  // namespace spargo::cuda::spgemm
