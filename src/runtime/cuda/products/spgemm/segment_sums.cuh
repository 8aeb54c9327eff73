// The values of a row, or of a segment of a long one, summed in shared memory. The columns of the
// result are known, so a product only has to find its place among them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/cuda/products/spgemm/product_walk.cuh"

namespace spargo::cuda::spgemm {

/// Finds a column among the sorted columns of a segment: by counting bits in a bitmap over their
/// range if the memory holds one, and else by binary search in a copy.
template <typename Team, typename Index>
class PlaceFinder {
public:
  /// `memory` has room for the columns at least. The team must synchronise before a search.
  __device__ PlaceFinder(const Index* columns, int count, void* memory, int bytes)
      : range_{__ldg(columns), __ldg(columns + count - 1)}, count_(count), memory_(memory) {
    const Index words = (range_.last - range_.first) / 32 + 1;
    countsBits_ = words <= bytes / static_cast<int>(sizeof(Word));
    if (!countsBits_) {
#pragma unroll 1
      for (int place = Team::rank(); place < count; place += Team::kThreads)
        copy()[place] = __ldg(columns + place);
      return;
    }
#pragma unroll 1
    for (int word = Team::rank(); word < words; word += Team::kThreads)
      bitmap()[word] = {};
    Team::sync();
#pragma unroll 1
    for (int place = Team::rank(); place < count; place += Team::kThreads) {
      const int offset = __ldg(columns + place) - range_.first;
      Word& word = bitmap()[offset >> 5];
      atomicOr(&word.bits, 1U << (offset & 31));
      if (place == 0 || __ldg(columns + place - 1) - range_.first < (offset & ~31))
        word.firstPlace = place;
    }
  }

  __device__ ColumnRange<Index> range() const { return range_; }

  /// For columns within the range: their places, or -1 for one that `mayBeMissing` and is.
  template <int kCount>
  __device__ void find(const Index (&columns)[kCount], int (&places)[kCount],
                       bool mayBeMissing) const {
    if (countsBits_) {
#pragma unroll
      for (int item = 0; item < kCount; ++item) {
        const int offset = columns[item] - range_.first;
        const Word word = bitmap()[offset >> 5];
        const std::uint32_t upToOwn = word.bits << (31 - (offset & 31));
        places[item] = upToOwn >> 31 ? word.firstPlace + __popc(upToOwn) - 1 : -1;
      }
      return;
    }
    // In bytes, which spares the inner loop a multiplication.
    unsigned found[kCount] = {};
    const auto columnAt = [&](unsigned bytes) {
      return *reinterpret_cast<const Index*>(static_cast<const char*>(memory_) + bytes);
    };
    for (unsigned length = count_; length > 1; length -= length / 2) {
#pragma unroll
      for (int item = 0; item < kCount; ++item)
        if (const unsigned probe = found[item] + length / 2 * sizeof(Index);
            columnAt(probe) <= columns[item])
          found[item] = probe;
    }
#pragma unroll
    for (int item = 0; item < kCount; ++item)
      places[item] = mayBeMissing && columnAt(found[item]) != columns[item]
                         ? -1
                         : static_cast<int>(found[item] / sizeof(Index));
  }

private:
  struct alignas(8) Word {
    std::uint32_t bits;
    int firstPlace;
  };

  __device__ Word* bitmap() const { return static_cast<Word*>(memory_); }
  __device__ Index* copy() const { return static_cast<Index*>(memory_); }

  ColumnRange<Index> range_;
  int count_;
  void* memory_;
  bool countsBits_;
};

template <typename Value>
__device__ void addAtomically(Value& sum, Value term) {
  if constexpr (kIsComplex<Value>) {
    atomicAdd(&sum.re, term.re);
    atomicAdd(&sum.im, term.im);
  } else if constexpr (std::is_same_v<Value, std::int64_t>) {
    atomicAdd(reinterpret_cast<unsigned long long*>(&sum), term);
  } else {
    atomicAdd(&sum, term);
  }
}

/// Adds a warp's products in the order of their lanes. Those from one row of the second factor have
/// distinct places, so they go together. A negative place is left out.
template <typename Value>
__device__ void addInTurns(Value* sums, int place, Value term, unsigned rowStarts) {
  rowStarts &= ~1U;
  const int ownTurn = place < 0 ? -1 : __popc(rowStarts << (kWarpSize - 1 - laneId()));
#pragma unroll 1
  for (int turn = 0, last = __popc(rowStarts); turn <= last; ++turn) {
    if (turn == ownTurn)
      sums[place] += term;
    __syncwarp();
  }
}

template <typename Index, typename Value>
struct SumPass {
  TypedCsr<Index, Value> a, b, c;
  Multiplier<Value> alpha;
  bool masked;  ///< Whether products may fall outside the pattern of `c`.
  Index* hits;
  /// Whether warps add in a fixed order. Blocks never do.
  bool ordered;
};

template <typename Team, typename Index, typename Value, int kBytes>
struct SumMemory {
  WalkStage<Team, Index, Value> stage;
  /// The sums, then what the PlaceFinder needs.
  alignas(16) std::byte pool[kBytes];
};

/// Computes `count` entries of the result from `firstPlace` on, which is the whole of the walk's
/// row unless `isPart`.
template <typename Team, typename Index, typename Value, int kBytes>
__device__ void sumSegment(const SumPass<Index, Value>& pass,
                           const ProductWalk<Team, Index, Value>& walk, Index firstPlace, int count,
                           bool isPart, SumMemory<Team, Index, Value, kBytes>& memory) {
  auto* const sums = reinterpret_cast<Value*>(memory.pool);
  const int sumBytes = (count * sizeof(Value) + 7) / 8 * 8;
#pragma unroll 1
  for (int place = Team::rank(); place < count; place += Team::kThreads)
    sums[place] = Value{};
  const PlaceFinder<Team, Index> finder(pass.c.columns + firstPlace, count, memory.pool + sumBytes,
                                        kBytes - sumBytes);

  walk.forEach(memory.stage, isPart || pass.masked, finder.range(), [&](const auto& products) {
    constexpr int kSteps = std::remove_cvref_t<decltype(products)>::kSteps;
    int places[kSteps];
    finder.find(products.columns, places, pass.masked);
#pragma unroll
    for (int step = 0; step < kSteps; ++step)
      if (!products.exists(step))
        places[step] = -1;

    if (Team::kIsWarp && pass.ordered) {
#pragma unroll
      for (int step = 0; step < kSteps; ++step)
        addInTurns(sums, places[step], products.values[step], products.rowStarts[step]);
    } else {
#pragma unroll
      for (int step = 0; step < kSteps; ++step)
        if (places[step] >= 0)
          addAtomically(sums[places[step]], products.values[step]);
    }
    if (pass.hits) {
#pragma unroll
      for (int step = 0; step < kSteps; ++step)
        if (places[step] >= 0)
          pass.hits[firstPlace + places[step]] = 1;
    }
  });

#pragma unroll 1
  for (int place = Team::rank(); place < count; place += Team::kThreads)
    pass.c.values[firstPlace + place] = pass.alpha(sums[place]);
}

}  // namespace spargo::cuda::spgemm
