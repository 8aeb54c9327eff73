#include "runtime/ops/structure/merge.h"

#include "runtime/ops/structure/csr_view.h"
#include "testing/device_test.h"
#include "testing/sparse_reference.h"

namespace spargo::testing {
namespace {

using namespace reference;
using ::testing::ElementsAre;

SPARGO_DEVICE_SUITE(Merge);

PatternRef viewOf(Context& context, const Matrix& matrix) {
  return csrView(context, toTensor(matrix, ElementType::F32, Format::csr()).pattern(), false)
      .pattern;
}

std::vector<std::int64_t> indicesOf(const BufferRef& buffer, const Pattern& pattern) {
  if (pattern.format().positionBytes == 8)
    return {buffer->read<std::int64_t>().begin(), buffer->read<std::int64_t>().end()};
  return {buffer->read<std::int32_t>().begin(), buffer->read<std::int32_t>().end()};
}

/// Gathers the operands' values through the places, as a generated kernel would.
void expectMerges(Context& context, const Matrix& left, const Matrix& right) {
  for (const MergeKind kind : {MergeKind::Union, MergeKind::Intersection}) {
    const MergedPattern merged =
        mergePatterns(context, viewOf(context, left), viewOf(context, right), kind);
    const auto leftPlaces = indicesOf(merged.leftPlaces, *merged.pattern);
    const auto rightPlaces = indicesOf(merged.rightPlaces, *merged.pattern);
    const auto valueAt = [](const Matrix& matrix, std::int64_t place) {
      return place == -1 ? 0 : matrix.entries.at(place).value.real();
    };
    std::vector<double> values;
    for (std::size_t entry = 0; entry < leftPlaces.size(); ++entry) {
      const double first = valueAt(left, leftPlaces[entry]);
      const double second = valueAt(right, rightPlaces.at(entry));
      values.push_back(kind == MergeKind::Union ? first + 10 * second : first * second);
    }
    EXPECT_TRUE(
        stores({ElementType::F64, merged.pattern, Buffer::fromVector(values)},
               kind == MergeKind::Union ? sparseSum(left, 10, right) : sparseMasked(left, right)));
  }
}

TEST_P(Merge, GivesEachEntrysPlaceInBothOperands) {
  const Matrix left{2, 4, {{0, 0, 1}, {0, 2, 1}, {1, 3, 1}}}, right{2, 4, {{0, 2, 1}, {1, 1, 1}}};
  const MergedPattern merged =
      mergePatterns(context(), viewOf(context(), left), viewOf(context(), right), MergeKind::Union);
  const Pattern& pattern = *merged.pattern;
  EXPECT_THAT(indicesOf(pattern.levels()[1].positions, pattern), ElementsAre(0, 2, 4));
  EXPECT_THAT(indicesOf(pattern.levels()[1].coordinates, pattern), ElementsAre(0, 2, 1, 3));
  EXPECT_THAT(indicesOf(merged.leftPlaces, pattern), ElementsAre(0, 1, -1, 2));
  EXPECT_THAT(indicesOf(merged.rightPlaces, pattern), ElementsAre(-1, 0, 1, -1));
}

TEST_P(Merge, MatchesTheReferenceInBothIndexWidths) {
  for (const bool wide : {false, true}) {
    context().options().wideIndices = wide;
    expectMerges(context(), randomSparse(131, 77, 1), randomSparse(131, 77, 2));
  }
}

TEST_P(Merge, TakesOperandsWithoutEntriesOrRows) {
  expectMerges(context(), randomSparse(9, 7, 1), {9, 7});
  expectMerges(context(), {9, 7}, randomSparse(9, 7, 1));
  expectMerges(context(), {9, 7}, {9, 7});
  expectMerges(context(), {0, 7}, {0, 7});
}

TEST_P(Merge, SplitsARowThatHoldsMostEntries) {
  const auto withStride = [](std::int64_t stride) {
    Matrix matrix{5, 50'001, {{0, stride, 1}}};
    for (std::int64_t column = 0; column < matrix.columns; column += stride)
      matrix.entries.push_back({2, column, 1 + column % 7});
    matrix.entries.push_back({4, 5, 2});
    return matrix;
  };
  expectMerges(context(), withStride(2), withStride(3));
}

TEST_P(Merge, WidensTheNarrowOperandOfAMixedPair) {
  const Matrix left = randomSparse(20, 30, 1), right = randomSparse(20, 30, 2);
  const PatternRef narrow = viewOf(context(), left);
  context().options().wideIndices = true;
  const PatternRef wide = viewOf(context(), right);
  context().options().wideIndices = false;
  const MergedPattern merged = mergePatterns(context(), narrow, wide, MergeKind::Union);
  EXPECT_EQ(merged.pattern->format(), Format::csr(8));
  EXPECT_EQ(merged.pattern->entries(), std::ssize(sparseSum(left, 1, right).entries));
}

TEST_P(Merge, LaunchesNothingForARepeat) {
  const PatternRef left = viewOf(context(), randomSparse(20, 30, 1));
  const PatternRef right = viewOf(context(), randomSparse(20, 30, 2));
  const MergedPattern first = mergePatterns(context(), left, right, MergeKind::Union);
  const std::int64_t launches = context().stats().launches;
  EXPECT_EQ(mergePatterns(context(), left, right, MergeKind::Union).pattern, first.pattern);
  EXPECT_EQ(context().stats().launches, launches);
}

TEST_P(Merge, RefusesPatternsOfDifferentShapes) {
  const PatternRef left = viewOf(context(), {2, 3}), right = viewOf(context(), {3, 2});
  EXPECT_THAT([&] { mergePatterns(context(), left, right, MergeKind::Union); },
              failsWith("cannot merge a 2x3 matrix with a 3x2 one"));
}

}  // namespace
}  // namespace spargo::testing
