// How a team goes through the products of one row. The rows of the second factor that it meets are
// laid end to end and cut into steps of 32, so every lane has a product whatever their lengths.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "runtime/cuda/products/spgemm/team.cuh"
#include "runtime/kernels/typed_csr.h"

namespace spargo::cuda::spgemm {

/// Stands in for the values where only the pattern counts.
struct NoValue {};

template <typename Index>
struct ColumnRange {
  Index first, last;  ///< Both included.
};

/// A lane's products in a few steps, whose loads are in flight together. Past the end of the walk
/// they are still products of the row, so only what would count them twice needs a condition.
template <typename Index, typename Value, int kCount>
struct Products {
  static constexpr int kSteps = kCount;
  Index columns[kSteps];
  Value values[kSteps];
  /// A bit for each lane at which another row of the second factor begins. Between two of them,
  /// columns ascend.
  unsigned rowStarts[kSteps];
  /// Which entry of the batch brought the product. Those that bring none are not counted.
  int runs[kSteps];
  int base, end;

  /// The place in the walk, if the team has a thread for each entry of the row.
  __device__ int number(int step) const { return base + step * kWarpSize + laneId(); }
  __device__ bool exists(int step) const { return number(step) < end; }
};

template <typename Index>
struct RowMeasure {
  int products;  ///< Or at least 2^20.
  int longestRun;
  ColumnRange<Index> columns;
};

/// Shared memory: the runs of products that a batch of the first factor's entries brings.
template <typename Team, typename Index, typename Value>
struct WalkStage {
  Value scales[Team::kThreads];
  Index offsets[Team::kThreads];  ///< From a product's number to its place in the second factor.
  int starts[Team::kIsWarp ? 1 : Team::kThreads];
};

template <typename Team, typename Index, typename Value>
class ProductWalk {
  static constexpr bool kHasValues = !std::is_same_v<Value, NoValue>;
  /// Longer runs are taken in parts, so a batch's products can be numbered in 32 bits.
  static constexpr int kLongestRun = 1 << 20;

public:
  using Matrix = TypedCsr<Index, Value>;
  using Stage = WalkStage<Team, Index, Value>;

  __device__ ProductWalk(const Matrix& a, const Matrix& b, std::int64_t row)
      : ProductWalk(a, b, a.positions[row], a.positions[row + 1] - a.positions[row]) {}
  /// Over any consecutive entries of the first factor.
  __device__ ProductWalk(const Matrix& a, const Matrix& b, Index firstEntry, Index entries)
      : a_(a), b_(b), firstEntry_(firstEntry), entries_(entries) {
    firstBatch_ = runOf(Team::rank());
  }

  __device__ Index factorEntries() const { return entries_; }
  /// Those of the entry that has this thread's number, or at least 2^20.
  __device__ int ownProducts() const {
    return min(firstBatch_.end - firstBatch_.first, Index{kLongestRun});
  }

  /// Ends the walk after fewer entries.
  __device__ void keepEntries(Index entries) {
    entries_ = entries;
    if (Team::rank() >= entries)
      firstBatch_ = {};
  }

  /// The columns are found only if asked for, and mean nothing without products.
  template <bool kFindsColumns>
  __device__ RowMeasure<Index> measure() const {
    constexpr Index kNone = std::numeric_limits<Index>::max();
    RowMeasure<Index> own{0, 0, {kNone, 0}};
    Run run = firstBatch_;
    for (Index left = entries_;; run = runOf(entries_ - left + Team::rank())) {
      const int length = min(run.end - run.first, Index{kLongestRun});
      own.products = min(own.products + length, kLongestRun);
      own.longestRun = max(own.longestRun, length);
      if (kFindsColumns && length > 0)
        own.columns = {min(own.columns.first, __ldg(b_.columns + run.first)),
                       max(own.columns.last, __ldg(b_.columns + run.end - 1))};
      if ((left -= Team::kThreads) <= 0)
        break;
    }
    own.products = Team::template reduce<Sum>(own.products, 0);
    if constexpr (kFindsColumns)
      own.columns = {Team::template reduce<Least>(own.columns.first, kNone),
                     Team::template reduce<Most>(own.columns.last, Index{0})};
    if constexpr (Team::kIsWarp)
      own.longestRun = warpReduce<Most>(own.longestRun);
    return own;
  }

  /// Calls `visit(products)` in whole warps, for all products or with `narrows` for those within
  /// `columns`. A team of one warp meets them in the order of the first factor's entries.
  /// Synchronises the team before the first visit and after the last.
  template <typename Visit>
  __device__ void forEach(Stage& stage, bool narrows, ColumnRange<Index> columns,
                          Visit visit) const {
    Run run = firstBatch_;
    for (Index left = entries_;; run = runOf(entries_ - left + Team::rank())) {
      if (narrows)
        narrow(run, columns);
      do {
        const int length = min(run.end - run.first, Index{kLongestRun});
        walkBatch(stage, run, length, visit);
        run.first += length;
      } while (Team::any(run.first < run.end));
      if ((left -= Team::kThreads) <= 0)
        break;
    }
  }

private:
  /// Places in the second factor, and the entry of the first that multiplies them.
  struct Run {
    Index first, end;
    Value scale;
  };

  __device__ Run runOf(std::make_unsigned_t<Index> entry) const {
    Run run{};
    if (entry < static_cast<std::make_unsigned_t<Index>>(entries_)) {
      const Index inner = __ldg(a_.columns + firstEntry_ + entry);
      if constexpr (kHasValues)
        run.scale = a_.values[firstEntry_ + entry];
      run.first = __ldg(b_.positions + inner);
      run.end = __ldg(b_.positions + inner + 1);
    }
    return run;
  }

  /// Two binary searches in step, so that their loads overlap.
  __device__ void narrow(Run& run, ColumnRange<Index> columns) const {
    Index length = run.end - run.first;
    if (length == 0)
      return;
    Index first = run.first, end = run.first;
    while (length > 1) {
      const Index half = length / 2;
      first += __ldg(b_.columns + first + half) < columns.first ? half : 0;
      end += __ldg(b_.columns + end + half) <= columns.last ? half : 0;
      length -= half;
    }
    run.first = first + (__ldg(b_.columns + first) < columns.first);
    run.end = end + (__ldg(b_.columns + end) <= columns.last);
  }

  template <typename Visit>
  __device__ void walkBatch(Stage& stage, const Run& run, int length, Visit visit) const {
    const Prefix<int> products = Team::prefix(length);
    const Prefix<int> runs = Team::prefixCount(length > 0);
    if (length > 0) {
      stage.offsets[runs.before] = run.first - products.before;
      if constexpr (kHasValues)
        stage.scales[runs.before] = run.scale;
      if constexpr (!Team::kIsWarp)
        stage.starts[runs.before] = products.before;
    }
    Team::sync();

    const int share = (products.total + Team::kThreads - 1) / Team::kThreads * kWarpSize;
    const int first = Team::warp() * share, end = min(first + share, products.total);
    Cursor cursor{Team::kIsWarp ? 0 : lowerBound(stage.starts, 0, runs.total, first), runs.total,
                  products.total - 1, length > 0 ? products.before : -1};
    int base = first;
    for (; end - base > 2 * kWarpSize; base += 4 * kWarpSize)
      visit(load<4>(stage, cursor, base, end));
    if (base < end)
      visit(load<2>(stage, cursor, base, end));
  }

  struct Cursor {
    int runsBefore;  ///< How many runs start before the next step.
    int runs, lastProduct;
    int ownStart;  ///< Of this thread's run, or -1.
  };

  template <int kSteps>
  __device__ Products<Index, Value, kSteps> load(const Stage& stage, Cursor& cursor, int base,
                                                 int end) const {
    Products<Index, Value, kSteps> products{.base = base, .end = end};
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      int start = cursor.ownStart;
      if constexpr (!Team::kIsWarp) {
        const int run = cursor.runsBefore + laneId();
        start = run < cursor.runs ? stage.starts[run] : -1;
      }
      // The funnel shift gives 0 for a start outside this step.
      const unsigned ownBit = __funnelshift_lc(0, 1, start - (base + step * kWarpSize));
      const unsigned starts = products.rowStarts[step] = __reduce_or_sync(kWholeWarp, ownBit);
      products.runs[step] = cursor.runsBefore - 1 + __popc(starts << (kWarpSize - 1 - laneId()));
      cursor.runsBefore += __popc(starts);

      const Index place =
          stage.offsets[products.runs[step]] + min(products.number(step), cursor.lastProduct);
      products.columns[step] = __ldg(b_.columns + place);
      if constexpr (kHasValues)
        products.values[step] = b_.values[place];
    }
    if constexpr (kHasValues) {
#pragma unroll
      for (int step = 0; step < kSteps; ++step)
        products.values[step] = stage.scales[products.runs[step]] * products.values[step];
    }
    return products;
  }

  const Matrix& a_;
  const Matrix& b_;
  Index firstEntry_, entries_;
  Run firstBatch_;
};

}  // namespace spargo::cuda::spgemm
