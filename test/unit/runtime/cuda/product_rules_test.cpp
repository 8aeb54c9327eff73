// The planner's rules are plain functions, so these run without a GPU.
#include <gtest/gtest.h>

#include "runtime/cuda/products/rules.h"

namespace spargo::cuda {
namespace {

constexpr Card kCard{.multiprocessors = 100, .cacheBytes = 48 << 20, .sharedBytes = 200 << 10};

Features square(std::int64_t rows, std::int64_t rowLength, double locality) {
  return {rows, rows, rows * rowLength, rowLength, rows * rowLength, locality};
}

TEST(ProductRules, EvenRowsGetSlicesUnlessFewRaggedOrScattered) {
  Features mesh = square(500'000, 20, 0.9);
  EXPECT_EQ(chooseSpmvForm(mesh, 8, kCard), SpmvForm::Slices);
  EXPECT_EQ(chooseSpmvForm(square(5'000, 400, 0.9), 8, kCard), SpmvForm::Tiles);
  EXPECT_EQ(chooseSpmvForm(square(500'000, 20, 0.01), 8, kCard), SpmvForm::Panels);
  mesh.paddedEntries *= 3;
  EXPECT_EQ(chooseSpmvForm(mesh, 8, kCard), SpmvForm::Tiles);
}

TEST(ProductRules, AnXThatFitsTheFirstLevelCacheNeedsNoPanels) {
  Features tall = square(500'000, 20, 0.01);
  tall.columns = 10'000;
  EXPECT_EQ(chooseSpmvForm(tall, 8, kCard), SpmvForm::Slices);
}

TEST(ProductRules, RowsAreGroupedOnlyWhereNeighboursShareColumns) {
  const Features mesh = square(500'000, 20, 0.9);
  EXPECT_TRUE(mayGroupRows(mesh, kCard));
  EXPECT_FALSE(mayGroupRows(square(500'000, 20, 0.01), kCard));
  EXPECT_TRUE(groupsPay(mesh, mesh.entries / 3));
  EXPECT_FALSE(groupsPay(mesh, mesh.entries));
}

TEST(ProductRules, ColumnsAreCutIntoRangesOnlyWhereThePassesPay) {
  EXPECT_GT(columnRangesFor(square(700'000, 50, 0), 128, 6, kCard), 1);
  EXPECT_EQ(columnRangesFor(square(700'000, 5, 0), 128, 6, kCard), 1);
  EXPECT_EQ(columnRangesFor(square(70'000, 50, 0), 128, 6, kCard), 1);
  EXPECT_EQ(columnRangesFor(square(700'000, 50, 0.9), 128, 6, kCard), 1);
}

}  // namespace
}  // namespace spargo::cuda
