// A warp takes several consecutive rows as if they were one: a bundle. A product's key is its row's
// number in the bundle and then its column, so sorted keys are the result's entries in their order.
// For 32-bit indices.
#pragma once

#include <cstdint>

#include "runtime/cuda/products/spgemm/key_table.cuh"
#include "runtime/cuda/products/spgemm/product_walk.cuh"
#include "runtime/cuda/products/spgemm/row_tasks.cuh"

namespace spargo::cuda::spgemm {

/// Where each row of a warp's run lies in a matrix. A lane holds the row of its number.
struct RunPositions {
  /// Where the rows from `first` up to `last` begin, and where they end.
  __device__ int firstOf(int first) const { return __shfl_sync(kWholeWarp, begin, first); }
  __device__ int endOf(int last) const { return __shfl_sync(kWholeWarp, end, last - 1); }

  /// The row of the lane's own entry. The whole warp takes part.
  __device__ int rowOf(int entry) const {
    int row = 0;
#pragma unroll
    for (int step = kWarpSize / 2; step > 0; step /= 2)
      row += __shfl_sync(kWholeWarp, end, row + step - 1) <= entry ? step : 0;
    return row;
  }

  int begin, end;
};

/// The consecutive rows that a warp cuts into bundles. The whole warp takes part in all this.
class RowRun {
public:
  __device__ RowRun(const RowChunk& chunk, BundleLaunch launch)
      : firstTask_((blockIdx.x * kBundleWarps + warpId()) * launch.runLength),
        rows_(min(launch.runLength, static_cast<int>(chunk.rows) - firstTask_)),
        columnBits_(launch.columnBits),
        firstRow_(chunk.firstRow + firstTask_) {}

  __device__ int rows() const { return rows_; }
  __device__ bool hasOwnRow() const { return lane() < rows_; }
  __device__ std::uint32_t task(int row) const { return firstTask_ + row; }

  /// Lanes past the run get empty rows.
  __device__ RunPositions positionsIn(const int* positions) const {
    return {positions[firstRow_ + min(lane(), rows_)],
            positions[firstRow_ + min(lane() + 1, rows_)]};
  }

  /// The end of the bundle from row `first` on. It has that row, and those after it whose lanes say
  /// that they fit, as far as keys can number them.
  __device__ int bundleEnd(int first, bool fits) const {
    const bool hasKey = static_cast<Key>(lane() - first) <= kNoKey >> columnBits_;
    return first + max(__popc(__ballot_sync(kWholeWarp, fits && hasKey && hasOwnRow())), 1);
  }

  /// Cuts a bundle of several rows and its walk after `mostProducts`. Returns its new end.
  template <typename Walk>
  __device__ int shorten(Walk& walk, const RunPositions& inA, int first, int end,
                         int mostProducts) const {
    const int firstEntry = inA.firstOf(first), entries = inA.end - firstEntry;
    const int products = __shfl_sync(kWholeWarp, warpInclusiveSum(walk.ownProducts()), entries - 1);
    end = bundleEnd(first, lane() < end && (entries == 0 || products <= mostProducts));
    walk.keepEntries(inA.endOf(end) - firstEntry);
    return end;
  }

  __device__ Key keyOfRow(int rowInBundle) const { return Key(rowInBundle) << columnBits_; }
  __device__ int rowOf(Key key) const { return key >> columnBits_; }
  __device__ int columnOf(Key key) const { return key & ~(kNoKey << columnBits_); }

  /// Gives `rowKeys` the key of the row of each run of products, by the walk's number of the run.
  template <typename Walk>
  __device__ void keyRuns(const Walk& walk, const RunPositions& inA, int first, int end,
                          Key (&rowKeys)[kWarpSize]) const {
    if (end == first + 1) {
      rowKeys[lane()] = 0;
      return;
    }
    const int row = inA.rowOf(inA.firstOf(first) + lane());
    const bool hasRun = walk.ownProducts() > 0;
    if (const int run = Warp::prefixCount(hasRun).before; hasRun)
      rowKeys[run] = keyOfRow(row - first);
  }

private:
  __device__ static int lane() { return Warp::rank(); }

  int firstTask_, rows_, columnBits_;
  std::int64_t firstRow_;
};

/// INT32_MAX for a row with more entries than a warp should go through.
template <typename Walk>
__device__ int productsOf(const Walk& walk) {
  return walk.factorEntries() > kWarpFactorEntries ? INT32_MAX
                                                   : walk.template measure<false>().products;
}

/// Enters the products of a few steps into a table. `rowKeys` is null for a walk over one row.
template <typename Table, typename Products>
__device__ void insertProducts(Table& table, const Products& products, const Key* rowKeys,
                               typename Table::Placed (&placed)[Products::kSteps]) {
  Key keys[Products::kSteps];
#pragma unroll
  for (int step = 0; step < Products::kSteps; ++step) {
    const Key ofRow = rowKeys != nullptr ? rowKeys[products.runs[step]] : 0;
    keys[step] = products.exists(step) ? ofRow | products.columns[step] : kNoKey;
  }
  table.insert(keys, placed);
}

}  // namespace spargo::cuda::spgemm
