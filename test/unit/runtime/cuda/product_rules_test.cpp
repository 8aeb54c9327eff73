// The planner's rules are plain functions, so these run without a GPU.
#include <gtest/gtest.h>

#include "runtime/cuda/products/rules.h"

namespace spargo::cuda {
namespace {

constexpr Card kCard{.multiprocessors = 100, .cacheBytes = 48 << 20, .sharedBytes = 200 << 10};

Features square(std::int64_t rows, std::int64_t rowLength, double locality) {
  return {rows, rows, rows * rowLength, rowLength, rows * rowLength, locality};
}

TEST(ProductRules, SlicesAreTriedForEvenRowsUnlessFewRaggedOrScattered) {
  Features mesh = square(500'000, 20, 0.9);
  EXPECT_TRUE(slicesMayPay(mesh, 8, kCard));
  EXPECT_FALSE(slicesMayPay(square(5'000, 400, 0.9), 8, kCard));
  EXPECT_FALSE(slicesMayPay(square(500'000, 20, 0.01), 8, kCard));
  mesh.paddedEntries *= 3;
  EXPECT_FALSE(slicesMayPay(mesh, 8, kCard));
}

TEST(ProductRules, ScatteredRowsGetPanelsAndClustersUnlessXFitsTheFirstLevelCache) {
  Features scattered = square(500'000, 20, 0.01);
  EXPECT_TRUE(panelsMayPay(scattered, 8, kCard));
  EXPECT_TRUE(clusteredStrandsMayPay(scattered, 8, kCard));
  scattered.columns = 10'000;
  EXPECT_FALSE(panelsMayPay(scattered, 8, kCard));
  EXPECT_FALSE(clusteredStrandsMayPay(scattered, 8, kCard));
  EXPECT_TRUE(strandsMayPay(scattered, 8, kCard));
}

TEST(ProductRules, RowsAreGroupedOnlyWhereNeighboursShareColumns) {
  const Features mesh = square(500'000, 20, 0.9);
  EXPECT_TRUE(mayGroupRows(mesh, kCard));
  EXPECT_FALSE(mayGroupRows(square(500'000, 20, 0.01), kCard));
  EXPECT_TRUE(groupsMayPay(mesh, mesh.entries / 3));
  EXPECT_FALSE(groupsMayPay(mesh, mesh.entries));
}

TEST(ProductRules, ColumnsAreCutIntoRangesOnlyWhereThePassesPay) {
  EXPECT_GT(columnRangesFor(square(700'000, 50, 0), 128, kCard), 1);
  EXPECT_EQ(columnRangesFor(square(700'000, 5, 0), 128, kCard), 1);
  EXPECT_EQ(columnRangesFor(square(70'000, 50, 0), 128, kCard), 1);
  EXPECT_EQ(columnRangesFor(square(700'000, 50, 0.9), 128, kCard), 1);
}

}  // namespace
}  // namespace spargo::cuda
