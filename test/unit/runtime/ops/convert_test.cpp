#include "runtime/ops/structure/convert.h"

#include <algorithm>
#include <array>

#include "runtime/ops/structure/assemble.h"
#include "testing/device_test.h"
#include "testing/format_samples.h"

namespace spargo::testing {
namespace {

using enum ElementType;
using ::testing::ElementsAre;

SPARGO_DEVICE_SUITE(Convert);

constexpr std::array<std::int32_t, 2> kSwap = {1, 0};

std::vector<NamedFormat> andDense(std::vector<NamedFormat> formats) {
  formats.push_back({"dense", Format::dense()});
  return formats;
}

TEST_P(Convert, GivesTheArraysOfCscForASmallMatrix) {
  const Tensor csr =
      convert(context(), denseTensor<float>({2, 3}, {1, 0, 2, 0, 0, 3}), Format::csr());
  const Tensor csc = convert(context(), csr, Format::csc());
  const LevelStorage& rows = csc.pattern()->levels()[1];
  EXPECT_TRUE(std::ranges::equal(rows.positions->read<std::int32_t>(), std::array{0, 1, 1, 3}));
  EXPECT_TRUE(std::ranges::equal(rows.coordinates->read<std::int32_t>(), std::array{0, 0, 1}));
  EXPECT_THAT(valuesOf<float>(csc), ElementsAre(1, 2, 3));
}

TEST_P(Convert, GoesBetweenAllMatrixFormatsPlainAndTransposed) {
  const Elements matrix = randomElements({12, 18}, 0.15, 1);
  for (const auto& [fromName, from] : andDense(matrixFormats())) {
    const Tensor source = tensorOf(matrix, F32, from);
    ASSERT_EQ(elementsOf(source), matrix) << fromName;
    for (const auto& [toName, to] : andDense(matrixFormats())) {
      SCOPED_TRACE(concat(fromName, " to ", toName));
      const Tensor converted = convert(context(), source, to);
      EXPECT_EQ(converted.format(), to);
      EXPECT_EQ(elementsOf(converted), matrix);
      EXPECT_EQ(elementsOf(transpose(context(), source, kSwap, to)), matrix.transposed());
    }
  }
}

TEST_P(Convert, TakesEmptyAndFullMatricesThroughEveryFormat) {
  for (const Shape& shape : {Shape{6, 12}, Shape{6, 0}, Shape{0, 6}, Shape{0, 0}}) {
    for (const double fill : {0.0, 1.0}) {
      const Elements matrix = randomElements(shape, fill, 2);
      for (const auto& [name, format] : matrixFormats()) {
        SCOPED_TRACE(concat(name, " ", describe(shape)));
        const Tensor sparse = convert(context(), tensorOf(matrix, I16), format);
        EXPECT_EQ(elementsOf(convert(context(), sparse, Format::dense())), matrix);
        EXPECT_EQ(elementsOf(transpose(context(), sparse, kSwap, Format::dcsr())),
                  matrix.transposed());
      }
    }
  }
}

TEST_P(Convert, PermutesTensorsOfRankThree) {
  const Elements tensor = randomElements({4, 5, 6}, 0.2, 3);
  Elements expected{{5, 6, 4}, tensor.items};
  for (int element = 0; element < 120; ++element)
    expected.items[element % 30 * 4 + element / 30] = tensor.items[element];
  for (const auto& [fromName, from] : andDense(rank3Formats())) {
    const Tensor source = tensorOf(tensor, F64, from);
    for (const auto& [toName, to] : andDense(rank3Formats())) {
      SCOPED_TRACE(concat(fromName, " to ", toName));
      EXPECT_EQ(elementsOf(convert(context(), source, to)), tensor);
      EXPECT_EQ(elementsOf(transpose(context(), source, std::array{1, 2, 0}, to)), expected);
    }
  }
}

TEST_P(Convert, TransposesLargeMatricesWithEitherIndexWidth) {
  const Elements matrix = randomElements({33, 4999}, 0.4, 4);
  for (const bool wide : {false, true}) {
    context().options().wideIndices = wide;
    const Tensor csr = convert(context(), tensorOf(matrix, F32), Format::csr());
    EXPECT_EQ(elementsOf(transpose(context(), csr, kSwap, Format::dcsr())), matrix.transposed());
  }
}

TEST_P(Convert, MovesAndCastsEveryElementType) {
  const Elements matrix = randomElements({35, 70}, 0.5, 5);
  for (const ElementType type : {I8, I16, I32, I64, F16, BF16, F32, F64, C32, C64}) {
    SCOPED_TRACE(type);
    const Tensor dense = castValues(context(), tensorOf(matrix, F32), type);
    EXPECT_EQ(elementsOf(transpose(context(), dense, kSwap, {})), matrix.transposed());
    const Tensor csc = convert(context(), dense, Format::csc());
    EXPECT_EQ(elementsOf(castValues(context(), csc, I32)), matrix);
  }
}

TEST_P(Convert, Conjugates) {
  const Tensor tensor = denseTensor<Complex<float>>({1}, {{1, 2}});
  EXPECT_THAT(valuesOf<Complex<double>>(castValues(context(), tensor, C64, true)),
              ElementsAre(Complex<double>{1, -2}));
}

TEST_P(Convert, KeepsStoredZerosAndNan) {
  const Tensor blocks = convert(
      context(), denseTensor<float>({2, 4}, {NAN, 0, 0, -0.0F, 0, 0, 0, 0}), Format::bsr(2, 2));
  EXPECT_EQ(blocks.valueCount(), 4);
  EXPECT_EQ(convert(context(), blocks, Format::coo()).valueCount(), 4);
}

TEST_P(Convert, PadsGroupsOfFourToTwoEntries) {
  const Elements matrix = twoOfEachFour(randomElements({18, 24}, 0.7, 6), 7);
  for (const auto& [name, format] : andDense(matrixFormats())) {
    const Tensor packed = convert(context(), tensorOf(matrix, F16, format), Format::twoOfFour());
    EXPECT_EQ(packed.valueCount(), 18 * 12) << name;
    EXPECT_EQ(elementsOf(packed), matrix) << name;
    EXPECT_EQ(elementsOf(convert(context(), packed, format)), matrix) << name;
  }
}

TEST_P(Convert, RefusesThreeNonzerosInAGroupOfFourAndSaysWhere) {
  Elements matrix = randomElements({3, 12}, 0, 0);
  matrix.at(2, 4) = matrix.at(2, 5) = matrix.at(2, 7) = 1;
  for (const Format& format : {Format::dense(), Format::csc()}) {
    EXPECT_THAT([&] { convert(context(), tensorOf(matrix, F16, format), Format::twoOfFour()); },
                failsWith("not 2:4: the group of 4 that starts at (2, 4) has more than 2"));
  }
}

TEST_P(Convert, RefusesIndicesPastTheirWidth) {
  const Tensor ones = tensorOf(randomElements({2, 300}, 1, 8), F32, Format::csr());
  Format format = Format::csr();
  format.positionBytes = 1;
  EXPECT_THAT([&] { convert(context(), ones, format); },
              failsWith("600 entries do not fit posWidth = 8"));
  EXPECT_THAT([&] { convert(context(), ones, Format::coo(2, 1)); }, failsWith("Width = 8"));
}

TEST_P(Convert, RefusesABadPermutationOrBlockSize) {
  const Tensor matrix = zeros(context(), F32, {3, 4}, Format::csr());
  EXPECT_THAT([&] { transpose(context(), matrix, std::array{0, 0}, Format::csr()); },
              failsWith("must name each of its 2 dimensions once"));
  EXPECT_THAT([&] { convert(context(), matrix, Format::bsr(2, 2)); },
              failsWith("not a multiple of the format's block size 2"));
}

TEST_P(Convert, DoesNoWorkTheSecondTime) {
  const Tensor csr = tensorOf(randomElements({12, 18}, 0.2, 9), F32, Format::csr());
  const Tensor first = convert(context(), csr, Format::csc());
  const std::int64_t launches = context().stats().launches;
  EXPECT_EQ(convert(context(), csr, Format::csc()).pattern(), first.pattern());
  EXPECT_EQ(context().stats().launches, launches);
}

TEST_P(Convert, HoldsNoMoreMemoryAsALoopTransposesItsOwnResult) {
  const Tensor original = tensorOf(randomElements({12, 18}, 0.2, 10), F32, Format::csr());
  Tensor matrix = original;
  const auto liveAfter = [&](int trips) {
    for (int trip = 0; trip < trips; ++trip)
      matrix = transpose(context(), matrix, kSwap, Format::csr());
    return context().stats().liveDeviceBytes.load();
  };
  const std::int64_t early = liveAfter(8);
  EXPECT_EQ(liveAfter(40), early);
  EXPECT_EQ(elementsOf(matrix), elementsOf(original));
}

}  // namespace
}  // namespace spargo::testing
