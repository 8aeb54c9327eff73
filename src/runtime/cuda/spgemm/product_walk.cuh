// How a team goes through the products of one row. The rows of the second factor that it meets are
// laid end to end and cut into steps of 32, so every lane has a product whatever their lengths.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "runtime/cuda/spgemm/team.cuh"
#include "runtime/kernels/typed_csr.h"

namespace spargo::cuda::spgemm {

/// Stands in for the values where only the pattern counts.
struct NoValue {};

template <typename Index>
struct ColumnRange {
  Index first, last;  ///< Both included.
};

template <typename Index, typename Value>
struct Product {
  bool exists;  ///< False past the end of the last step.
  Index column;
  Value value;
  int number;  ///< Its place in the walk, if the team has a thread for each entry of the row.
  /// A bit for each lane but the first at which another row of the second factor begins. Between
  /// two of them, columns ascend.
  unsigned rowStarts;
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
  /// Loads that a lane has in flight.
  static constexpr int kStepsAtOnce = 4;
  /// Longer runs are taken in parts, so a batch's products can be numbered in 32 bits.
  static constexpr int kLongestRun = 1 << 20;

public:
  using Matrix = TypedCsr<Index, Value>;
  using Stage = WalkStage<Team, Index, Value>;

  __device__ ProductWalk(const Matrix& a, const Matrix& b, std::int64_t row)
      : a_(a), b_(b), firstEntry_(a.positions[row]), entries_(a.positions[row + 1] - firstEntry_) {
    firstBatch_ = runOf(Team::rank());
  }

  __device__ Index factorEntries() const { return entries_; }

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

  /// Calls `visit(product)` in whole warps, for all products or with `narrows` for those within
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
    int runsBefore = Team::kIsWarp ? 0 : lowerBound(stage.starts, 0, runs.total, first);
    const int ownStart = length > 0 ? products.before : -1;

    for (int base = first; base < end; base += kStepsAtOnce * kWarpSize) {
      Product<Index, Value> steps[kStepsAtOnce];
      int owners[kStepsAtOnce];
#pragma unroll
      for (int step = 0; step < kStepsAtOnce; ++step) {
        const int stepStart = base + step * kWarpSize;
        if (stepStart >= end)
          break;
        int start = ownStart;
        if constexpr (!Team::kIsWarp)
          start = runsBefore + laneId() < runs.total ? stage.starts[runsBefore + laneId()] : -1;
        const unsigned lane = start - stepStart;
        const unsigned starts = __reduce_or_sync(kWholeWarp, lane < kWarpSize ? 1U << lane : 0);
        owners[step] = runsBefore - 1 + __popc(starts << (kWarpSize - 1 - laneId()));
        runsBefore += __popc(starts);

        const int number = stepStart + laneId();
        steps[step] = {number < end, 0, {}, number, starts & ~1U};
        if (number < end) {
          const Index place = stage.offsets[owners[step]] + number;
          steps[step].column = __ldg(b_.columns + place);
          if constexpr (kHasValues)
            steps[step].value = b_.values[place];
        }
      }
#pragma unroll
      for (int step = 0; step < kStepsAtOnce; ++step) {
        if (base + step * kWarpSize >= end)
          break;
        if constexpr (kHasValues)
          steps[step].value = stage.scales[owners[step]] * steps[step].value;
        visit(steps[step]);
      }
    }
  }

  const Matrix& a_;
  const Matrix& b_;
  Index firstEntry_, entries_;
  Run firstBatch_;
};

}  // namespace spargo::cuda::spgemm
