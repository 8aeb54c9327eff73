// A row that one thread can do: a merge of a few short rows of the second factor, whose heads stay
// in registers. It comes out sorted, and is summed in the order of the first factor's entries.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "runtime/cuda/products/spgemm/product_walk.cuh"
#include "runtime/cuda/products/spgemm/tiers.h"

namespace spargo::cuda::spgemm {

inline constexpr int kTinyBlockThreads = 128;

template <typename Index, typename Value>
class RowMerge {
  static constexpr bool kHasValues = !std::is_same_v<Value, NoValue>;
  static constexpr Index kExhausted = std::numeric_limits<Index>::max();

public:
  using Matrix = TypedCsr<Index, Value>;
  struct Entry {
    Index column;
    Value value;
  };

  /// A row that does not exist, or is not tiny, has no entries.
  __device__ RowMerge(const Matrix& a, const Matrix& b, std::int64_t row, bool exists) : b_(b) {
    const Index first = exists ? a.positions[row] : 0;
    const Index ways = exists ? a.positions[row + 1] - first : 0;
    isTiny_ = ways <= kTinyRowWays;
    Index products = 0;
#pragma unroll
    for (int way = 0; way < kTinyRowWays; ++way) {
      places_[way] = ends_[way] = 0;
      if (isTiny_ && way < ways) {
        const Index inner = __ldg(a.columns + first + way);
        places_[way] = __ldg(b.positions + inner);
        ends_[way] = __ldg(b.positions + inner + 1);
        if constexpr (kHasValues)
          scales_[way] = a.values[first + way];
      }
      products += ends_[way] - places_[way];
    }
    isTiny_ &= products <= kTinyRowProducts;
#pragma unroll
    for (int way = 0; way < kTinyRowWays; ++way)
      heads_[way] = isTiny_ ? headOf(way) : kExhausted;
    findLeast();
  }

  __device__ bool isTiny() const { return isTiny_; }
  __device__ bool hasNext() const { return least_ != kExhausted; }

  __device__ Entry next() {
    Entry entry{least_, {}};
#pragma unroll
    for (int way = 0; way < kTinyRowWays; ++way) {
      if (heads_[way] != entry.column)
        continue;
      if constexpr (kHasValues)
        entry.value += scales_[way] * b_.values[places_[way]];
      ++places_[way];
      heads_[way] = headOf(way);
    }
    findLeast();
    return entry;
  }

private:
  __device__ Index headOf(int way) const {
    return places_[way] < ends_[way] ? __ldg(b_.columns + places_[way]) : kExhausted;
  }

  __device__ void findLeast() {
    least_ = heads_[0];
#pragma unroll
    for (int way = 1; way < kTinyRowWays; ++way)
      least_ = min(least_, heads_[way]);
  }

  const Matrix& b_;
  Index places_[kTinyRowWays], ends_[kTinyRowWays], heads_[kTinyRowWays];
  Value scales_[kTinyRowWays];
  Index least_;
  bool isTiny_;
};

/// Writes `pick(entry)` for each entry of each lane's row to `out`, from that lane's `place` on.
/// The items pass through shared memory, so that neighbouring lanes store neighbouring items.
template <typename Item, typename Index, typename Value, typename Pick>
__device__ void writeMerged(RowMerge<Index, Value>& merge, Item* out, Index place, Pick pick) {
  constexpr int kRound = sizeof(Item) > 8 ? 8 : 16;
  // An odd stride spreads the lanes over the banks.
  __shared__ Item staged[kTinyBlockThreads][kRound + 1];
  const int firstOfWarp = threadIdx.x - laneId();

  while (__any_sync(kWholeWarp, merge.hasNext())) {
    int count = 0;
    for (; count < kRound && merge.hasNext(); ++count)
      staged[threadIdx.x][count] = pick(merge.next());
    __syncwarp();
    const int item = laneId() % kRound;
#pragma unroll 4
    for (int round = 0; round < kRound; ++round) {
      const int lane = round * (kWarpSize / kRound) + laneId() / kRound;
      const Index first = __shfl_sync(kWholeWarp, place, lane);
      if (item < __shfl_sync(kWholeWarp, count, lane))
        out[first + item] = staged[firstOfWarp + lane][item];
    }
    __syncwarp();
    place += count;
  }
}

}  // namespace spargo::cuda::spgemm
