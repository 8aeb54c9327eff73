// Rows too short to keep a warp busy. A warp does four at once, each with a quarter of its lanes,
// which lie along one row of the second factor after another. For 32-bit indices.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/cuda/products/spgemm/product_walk.cuh"
#include "runtime/cuda/products/spgemm/row_tasks.cuh"

namespace spargo::cuda::spgemm {

inline constexpr int kQuarterLanes = kWarpSize / kShortRowsPerWarp;

__device__ inline int quarterId() { return laneId() / kQuarterLanes; }
__device__ inline int laneInQuarter() { return laneId() % kQuarterLanes; }

__device__ inline int sumOfQuarter(int own) {
#pragma unroll
  for (int distance = 1; distance < kQuarterLanes; distance *= 2)
    own += __shfl_xor_sync(kWholeWarp, own, distance);
  return own;
}

template <typename T>
__device__ void prefetchEnds(const T* items, int count) {
  if (count > 0)
    for (const T* item : {items, items + count - 1})
      asm volatile("prefetch.global.L2 [%0];" ::"l"(item));
}

/// The whole warp takes part in all that this does. A row that is not short has no products.
template <typename Value>
class ShortRow {
  static constexpr bool kHasValues = !std::is_same_v<Value, NoValue>;
  static_assert(kShortRowWays == 2 * kQuarterLanes);

public:
  using Matrix = TypedCsr<int, Value>;

  /// A negative row does not exist.
  __device__ ShortRow(const Matrix& a, const Matrix& b, std::int64_t row)
      : a_(a),
        b_(b),
        firstEntry_(row >= 0 ? a.positions[row] : 0),
        ways_(row >= 0 ? a.positions[row + 1] - firstEntry_ : 0),
        lower_(runOf(laneInQuarter())),
        upper_(runOf(laneInQuarter() + kQuarterLanes)) {
    const int products = sumOfQuarter(lower_.length + upper_.length);
    isShort_ = row >= 0 && ways_ <= kShortRowWays && products <= kShortRowProducts;
    if (!isShort_)
      ways_ = lower_.length = upper_.length = 0;
    // The runs lie all over the memory, and are then waited for together.
    for (const Run& run : {lower_, upper_}) {
      prefetchEnds(b.columns + run.first, run.length);
      if constexpr (kHasValues)
        prefetchEnds(b.values + run.first, run.length);
    }
    if constexpr (kHasValues)
      prefetchEnds(a.values + firstEntry_, laneInQuarter() == 0 ? ways_ : 0);
  }

  __device__ bool isShort() const { return isShort_; }

  /// Calls `visit(column, product)` in the order of the first factor's entries. Those that run at
  /// once have distinct columns.
  template <typename Visit>
  __device__ void forEach(Visit visit) const {
    constexpr int kInFlight = 4;
    const int lane = laneInQuarter(), warpWays = __reduce_max_sync(kWholeWarp, ways_);
#pragma unroll 1
    for (int way = 0; way < warpWays; way += kInFlight) {
      const Run own = way < kQuarterLanes ? lower_ : upper_;
      Run runs[kInFlight];
      Term terms[kInFlight];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        runs[i] = {__shfl_sync(kWholeWarp, own.first, way + i, kQuarterLanes),
                   __shfl_sync(kWholeWarp, own.length, way + i, kQuarterLanes)};
        terms[i] = lane < runs[i].length ? termAt(runs[i].first + lane) : Term{};
      }
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
#pragma unroll 1
        for (int next = lane; next < runs[i].length;) {
          if constexpr (kHasValues)
            visit(terms[i].column, a_.values[firstEntry_ + way + i] * terms[i].value);
          else
            visit(terms[i].column, Value{});
          if ((next += kQuarterLanes) < runs[i].length)
            terms[i] = termAt(runs[i].first + next);
        }
        __syncwarp();
      }
    }
  }

private:
  struct Run {
    int first, length;
  };
  struct Term {
    int column;
    Value value;
  };

  __device__ Run runOf(int way) const {
    if (way >= ways_ || ways_ > kShortRowWays)
      return {};
    const int inner = __ldg(a_.columns + firstEntry_ + way), first = __ldg(b_.positions + inner);
    return {first, min(__ldg(b_.positions + inner + 1) - first, kShortRowProducts + 1)};
  }

  __device__ Term termAt(int place) const {
    Term term{__ldg(b_.columns + place)};
    if constexpr (kHasValues)
      term.value = b_.values[place];
    return term;
  }

  const Matrix &a_, &b_;
  int firstEntry_, ways_;
  Run lower_, upper_;
  bool isShort_;
};

/// Counts a short row's distinct columns in a hash table, and if it lists, writes them to `out` in
/// order. `words` are the warp's.
template <bool kLists>
__device__ int shortPattern(const ShortRow<NoValue>& row, std::uint32_t* words, int* out) {
  constexpr int kSlotBits = 7, kSlots = 1 << kSlotBits, kEmpty = -1;
  // The odd stride moves each quarter to other banks.
  constexpr int kStride = kSlots + kShortRowProducts + 9;
  static_assert(kShortRowProducts < kSlots && kShortRowsPerWarp * kStride <= kWarpSetWords);
  int* const table = reinterpret_cast<int*>(words) + quarterId() * kStride;
  int *const listed = table + kSlots, *const list = listed + 1;
#pragma unroll
  for (int slot = 0; slot < kSlots; slot += kQuarterLanes)
    table[slot + laneInQuarter()] = kEmpty;
  if (laneInQuarter() == 0)
    *listed = 0;
  __syncwarp();

  int found = 0;
  row.forEach([&](int column, NoValue) {
    const unsigned hash = column * 0x9e3779b1U;
    unsigned slot = hash >> (32 - kSlotBits);
    int before;
    while ((before = atomicCAS(table + slot, kEmpty, column)) != kEmpty && before != column)
      slot = (slot + (hash >> 7 | 1)) % kSlots;
    found += before == kEmpty;
    if (kLists && before == kEmpty)
      list[atomicAdd(listed, 1)] = column;
  });
  const int count = sumOfQuarter(found);

  // A column's place is the number of lower ones.
  constexpr int kAtOnce = 4;
  for (int first = laneInQuarter(); kLists && first < count; first += kAtOnce * kQuarterLanes) {
    int own[kAtOnce], places[kAtOnce] = {};
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i)
      own[i] = list[min(first + i * kQuarterLanes, count - 1)];
    for (int other = 0; other < count; ++other) {
#pragma unroll
      for (int i = 0; i < kAtOnce; ++i)
        places[i] += list[other] < own[i];
    }
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i)
      if (first + i * kQuarterLanes < count)
        out[places[i]] = own[i];
  }
  return count;
}

/// Whether the sums of four short rows fit a warp's memory.
template <typename Index, typename Value>
inline constexpr bool kSumsShortRows = std::is_same_v<Index, int> && sizeof(Value) <= 8;

/// Writes a short row's values to `c`, which has the product's pattern. `pool` is the warp's.
template <typename Value>
__device__ void shortSums(const ShortRow<Value>& row, std::int64_t index,
                          const TypedCsr<int, Value>& c, const Multiplier<Value>& alpha,
                          std::byte* pool) {
  constexpr int kStride = kShortRowProducts * (sizeof(Value) + sizeof(int)) + 32;
  static_assert(kShortRowsPerWarp * kStride <= kWarpSumBytes);
  auto* const sums = reinterpret_cast<Value*>(pool + quarterId() * kStride);
  int* const columns = reinterpret_cast<int*>(sums + kShortRowProducts);
  const int first = row.isShort() ? c.positions[index] : 0;
  const int count = row.isShort() ? c.positions[index + 1] - first : 0;
  constexpr int kInFlight = 4;
  for (int own = laneInQuarter(); own < count; own += kInFlight * kQuarterLanes) {
    int loaded[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i)
      loaded[i] = __ldg(c.columns + first + min(own + i * kQuarterLanes, count - 1));
#pragma unroll
    for (int i = 0; i < kInFlight; ++i)
      if (const int place = own + i * kQuarterLanes; place < count) {
        columns[place] = loaded[i];
        sums[place] = Value{};
      }
  }
  __syncwarp();
  row.forEach([&](int column, Value product) {
    int place = 0;
    for (int length = count; length > 1; length -= length / 2)
      place += columns[place + length / 2] <= column ? length / 2 : 0;
    sums[place] += product;
  });
  for (int place = laneInQuarter(); place < count; place += kQuarterLanes)
    c.values[first + place] = alpha(sums[place]);
}

/// forWarpShare over `count` tasks. If `triesShort`, which is for light rows, the quarters first
/// call `tryShort(row)`, and `work` gets only the tasks for which that was false.
template <typename TryShort, typename Work>
__device__ void forWarpTasks(const RowChunk& chunk, std::uint32_t count, std::uint32_t runLength,
                             bool triesShort, TryShort tryShort, Work work) {
  const std::uint32_t atOnce = triesShort ? kShortRowsPerWarp : 1;
  forWarpShare(ceilDiv(count, atOnce), runLength, [&](std::uint32_t number) {
    unsigned left = 1;
    if (triesShort) {
      const std::uint32_t task = number * atOnce + quarterId();
      const bool isDone = tryShort(task < count ? chunk.firstRow + lightRow(chunk, task) : -1);
      left = __ballot_sync(kWholeWarp, task < count && !isDone && laneInQuarter() == 0);
    }
    for (; left != 0; left &= left - 1) {
      __syncwarp();
      work(number * atOnce + (__ffs(left) - 1) / kQuarterLanes);
    }
  });
}

}  // namespace spargo::cuda::spgemm
