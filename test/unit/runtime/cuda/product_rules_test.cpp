// The planner's rules are plain functions, so these run without a GPU.
#include <gmock/gmock.h>

#include "runtime/cuda/products/rules.h"

namespace spargo::cuda {
namespace {

constexpr Card kCard{.multiprocessors = 100, .cacheBytes = 48 << 20, .sharedBytes = 200 << 10};

Features square(std::int64_t rows, std::int64_t rowLength, double locality) {
  return {rows, rows, rows * rowLength, rowLength, rows * rowLength, locality};
}

using enum SpmvForm;
using ::testing::ElementsAre;

std::vector<SpmvForm> formsOf(const Features& features, double microseconds = 1e6) {
  return spmvFormsFor(features, 8, microseconds, kCard);
}

TEST(ProductRules, SlicesAreTriedForEvenRowsUnlessFewOrRagged) {
  Features mesh = square(500'000, 20, 0.9);
  EXPECT_THAT(formsOf(mesh), ElementsAre(Slices, Strands));
  EXPECT_THAT(formsOf(square(5'000, 400, 0.9)), ElementsAre(Strands));
  mesh.paddedEntries *= 3;
  EXPECT_THAT(formsOf(mesh), ElementsAre(Strands));
}

TEST(ProductRules, ScatteredRowsGetPanelsAndClustersUnlessXFitsTheFirstLevelCache) {
  Features scattered = square(500'000, 20, 0.01);
  EXPECT_THAT(formsOf(scattered), ElementsAre(Strands, ClusteredStrands, Panels));
  scattered.columns = 10'000;
  EXPECT_THAT(formsOf(scattered), ElementsAre(Strands));
}

TEST(ProductRules, AFastProductLeavesTimeForFewerForms) {
  Features scattered = square(500'000, 20, 0.01);
  EXPECT_THAT(formsOf(scattered, 200), ElementsAre(Strands, ClusteredStrands, Panels));
  EXPECT_THAT(formsOf(scattered, 70), ElementsAre(Strands, ClusteredStrands));
  EXPECT_THAT(formsOf(scattered, 25), ElementsAre(Strands));
  EXPECT_THAT(formsOf(scattered, 5), ElementsAre());
  scattered.paddedEntries *= 3;
  EXPECT_THAT(formsOf(scattered, 70), ElementsAre(Strands, Panels));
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
