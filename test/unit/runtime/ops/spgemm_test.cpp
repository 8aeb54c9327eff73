// What spgemm and maskedSpgemm compute, in every format and type.
#include <cmath>
#include <limits>

#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/assemble.h"
#include "testing/device_test.h"
#include "testing/sparse_reference.h"

namespace spargo::testing {
namespace {

using namespace reference;
using enum ElementType;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

SPARGO_DEVICE_SUITE(Spgemm);

Tensor csr(const Matrix& matrix, ElementType type = F64) {
  return toTensor(matrix, type, Format::csr());
}

Tensor times(Context& context, const Tensor& a, const Tensor& b,
             const SpgemmOptions& options = {}) {
  return spgemm(context, {a}, {b}, zeros(context, a.type(), {a.size(0), b.size(1)}, a.format()),
                options);
}

Format mixedWidths(Format format, std::int32_t positionBytes, std::int32_t coordinateBytes) {
  format.positionBytes = positionBytes;
  format.coordinateBytes = coordinateBytes;
  return format;
}

const std::vector<Format> kFormats = {Format::csr(),
                                      Format::csr(8),
                                      Format::csc(),
                                      Format::coo(),
                                      Format::dcsr(),
                                      Format::bsr(2, 3),
                                      mixedWidths(Format::csr(), 2, 1)};

TEST_P(Spgemm, MergesProductsThatMeetAndKeepsThoseThatCancel) {
  const Tensor row = csr({1, 2, {{0, 0, 1}, {0, 1, 1}}});
  const Tensor columns = csr({2, 3, {{0, 0, 1}, {0, 2, 5}, {1, 0, 1}, {1, 2, -5}}});
  EXPECT_TRUE(stores(times(context(), row, columns), {1, 3, {{0, 0, 2}, {0, 2, 0}}}));
}

TEST_P(Spgemm, MultipliesRectangles) {
  Matrix a = filled(4, 7, 0), b = filled(7, 4, 0);
  for (int entry = 0; entry < 28; ++entry) {
    a.entries[entry].value = entry + 1;
    b.entries[entry].value = 100 + entry;
  }
  EXPECT_TRUE(stores(times(context(), csr(a), csr(b)), multiply(1, a, b, 0, {4, 4})));
}

TEST_P(Spgemm, MatchesTheReferenceInEveryTypeWithEveryKernel) {
  for (const ElementType type : {I8, I16, I32, I64, F16, BF16, F32, F64, C32, C64}) {
    const bool complex = isComplex(type);
    const Matrix a = randomSparse(23, 17, 1, complex), b = randomSparse(17, 29, 2, complex);
    const Matrix c = randomSparse(23, 29, 3, complex);
    const Matrix expected = sparseSum(sparseProduct(a, b, 2), -3, c);
    for (const KernelChoice kernels : {KernelChoice::Native, KernelChoice::Vendor}) {
      for (const bool wide : {false, true}) {
        SCOPED_TRACE(concat(type, " kernels ", static_cast<int>(kernels), " wide ", wide));
        context().options().kernels = kernels;
        context().options().wideIndices = wide;
        const Tensor sum = spgemm(context(), {csr(a, type)}, {csr(b, type)}, csr(c, type),
                                  {{.alpha = 2, .beta = -3}});
        EXPECT_TRUE(holds(sum, expected));
        EXPECT_EQ(sum.valueCount(), std::ssize(expected.entries));
      }
    }
  }
}

TEST_P(Spgemm, TakesEveryFormatOnEverySideTransposedOrNot) {
  const Matrix a = randomSparse(18, 12, 1), b = randomSparse(12, 24, 2);
  const Matrix c = randomSparse(18, 24, 3);
  const Matrix expected = multiply(1, a, b, 1, c);
  std::vector<Format> outFormats = kFormats;
  outFormats.push_back(Format::dense());
  for (std::size_t turn = 0; turn < 8 * outFormats.size(); ++turn) {
    const bool turnA = turn & 1, turnB = turn & 2, turnOut = turn & 4;
    const Format& outFormat = outFormats[turn / 8];
    SCOPED_TRACE(turn);
    context().options().kernels = turn % 3 == 0 ? KernelChoice::Vendor : KernelChoice::Native;
    const Tensor first = toTensor(turnA ? transposed(a) : a, F32, kFormats[turn % kFormats.size()]);
    const Tensor second =
        toTensor(turnB ? transposed(b) : b, F32, kFormats[turn / 3 % kFormats.size()]);
    const Tensor result =
        spgemm(context(), {first, turnA}, {second, turnB},
               toTensor(turnOut ? transposed(c) : c, F32, outFormat), {{.transposedOut = turnOut}});
    EXPECT_EQ(result.format(), outFormat);
    EXPECT_TRUE(holds(result, turnOut ? transposed(expected) : expected));
  }
}

TEST_P(Spgemm, ConjugatesAndScalesComplexFactors) {
  const Matrix a = randomSparse(13, 9, 1, true);
  for (const Format& format : kFormats) {
    if (format == Format::bsr(2, 3))
      continue;
    const Tensor factor = toTensor(a, C64, format);
    EXPECT_TRUE(stores(spgemm(context(), {factor, true, true}, {factor}, csr({9, 9}, C64),
                              {{.alpha = Complex<double>{1, 2}}}),
                       sparseProduct(transposed(a, true), a, {1, 2})));
  }
}

TEST_P(Spgemm, SumsHalvesInSinglePrecision) {
  constexpr std::int64_t kTerms = 4100;
  const Tensor sum =
      times(context(), csr(filled(1, kTerms, 1), F16), csr(filled(kTerms, 1, 1), F16));
  EXPECT_TRUE(stores(sum, {1, 1, {{0, 0, kTerms}}}));
}

TEST_P(Spgemm, WidensFactorsToTheTypeOfTheResult) {
  const Tensor a = csr(filled(1, 3, 100), I8), b = csr(filled(3, 1, 100), I8);
  EXPECT_TRUE(stores(spgemm(context(), {a}, {b}, csr({1, 1}, I32)), {1, 1, {{0, 0, 30'000}}}));
}

TEST_P(Spgemm, ChainsARestrictionAnOperatorAndAProlongation) {
  const Matrix a = randomSparse(31, 31, 1), p = randomSparse(31, 11, 2);
  const Tensor prolongation = csr(p);
  const Tensor coarse = spgemm(context(), {prolongation, true},
                               {times(context(), csr(a), prolongation)}, csr({11, 11}));
  EXPECT_TRUE(stores(coarse, sparseProduct(transposed(p), sparseProduct(a, p))));
}

TEST_P(Spgemm, KeepsEntriesOfTheAddendOutsideTheProductAndLeavesItUnchanged) {
  const Matrix addend{2, 2, {{0, 0, 10}, {1, 1, 20}}};
  const Tensor a = csr({2, 2, {{0, 0, 2}}}), b = csr({2, 2, {{0, 0, 3}, {0, 1, 4}}});
  const Tensor c = csr(addend);
  EXPECT_TRUE(stores(spgemm(context(), {a}, {b}, c), {2, 2, {{0, 0, 16}, {0, 1, 8}, {1, 1, 20}}}));
  EXPECT_TRUE(stores(c, addend));
}

TEST_P(Spgemm, NeverReadsTheOutputWhenBetaIsZero) {
  const Matrix a = randomSparse(9, 9, 1), poison = filled(9, 9, std::nan(""));
  for (const Format& format : {Format::csr(), Format::dense()})
    EXPECT_TRUE(holds(spgemm(context(), {csr(a)}, {csr(a)}, toTensor(poison, F64, format),
                             {{.readsOutput = false}}),
                      sparseProduct(a, a)));
}

TEST_P(Spgemm, KeepsAnInfinityOutOfEntriesThatItDoesNotTouch) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Tensor a = csr({2, 2, {{0, 0, kInfinity}, {0, 1, 2}, {1, 1, 3}}});
  const Tensor b = csr({2, 2, {{0, 0, 1}, {1, 1, 5}}});
  EXPECT_TRUE(stores(times(context(), a, b), {2, 2, {{0, 0, kInfinity}, {0, 1, 10}, {1, 1, 15}}}));
}

TEST_P(Spgemm, TakesEmptyFactorsAndShapes) {
  for (const KernelChoice kernels : {KernelChoice::Native, KernelChoice::Vendor}) {
    context().options().kernels = kernels;
    for (const Shape& sizes :
         std::vector<Shape>{{3, 0, 3}, {0, 3, 2}, {2, 3, 0}, {0, 0, 0}, {3, 4, 5}})
      EXPECT_TRUE(stores(times(context(), csr({sizes[0], sizes[1]}), csr({sizes[1], sizes[2]})),
                         {sizes[0], sizes[2]}));
    const Tensor nilpotent = csr({2, 2, {{0, 1, 1}}});
    EXPECT_TRUE(stores(times(context(), nilpotent, nilpotent), {2, 2}));
    EXPECT_TRUE(stores(spgemm(context(), {nilpotent}, {nilpotent}, nilpotent, {{.beta = 2}}),
                       {2, 2, {{0, 1, 2}}}));
  }
}

TEST_P(Spgemm, ReachesAColumnPastTwoToThe31) {
  constexpr std::int64_t kColumns = (std::int64_t{1} << 31) + 8;
  const Tensor a = toTensor({1, 1, {{0, 0, 2}}}, F64, Format::csr(8));
  const Tensor b = toTensor({1, kColumns, {{0, 3, 1}, {0, kColumns - 1, 3}}}, F64, Format::csr(8));
  EXPECT_TRUE(stores(times(context(), a, b), {1, kColumns, {{0, 3, 2}, {0, kColumns - 1, 6}}}));
}

TEST_P(Spgemm, NamesThePositionWidthThatTheResultOutgrows) {
  const Format narrow = mixedWidths(Format::csr(), 2, 4);
  const Tensor column = toTensor(filled(256, 1, 1), F32, narrow);
  const Tensor row = toTensor(filled(1, 256, 1), F32, narrow);
  for (const KernelChoice kernels : {KernelChoice::Native, KernelChoice::Vendor}) {
    context().options().kernels = kernels;
    EXPECT_THAT(
        [&] { times(context(), column, row); },
        failsWith("has 65536 entries, but its format's 16-bit positions hold at most 65535"));
    EXPECT_TRUE(stores(times(context(), row, column), {1, 1, {{0, 0, 256}}}));
  }
}

TEST_P(Spgemm, RefusesOperandsThatDoNotFit) {
  const Tensor a = csr({2, 3}), b = csr({3, 4}), dense = toTensor({2, 4}, F64);
  EXPECT_THAT([&] { spgemm(context(), {a}, {a}, a); },
              failsWith("has 3 columns but the right has 2"));
  EXPECT_THAT([&] { spgemm(context(), {a}, {b}, a); }, failsWith("is 2x4, but the output is"));
  EXPECT_THAT([&] { spgemm(context(), {a, true}, {dense}, b); },
              failsWith("must be a sparse matrix"));
  EXPECT_THAT([&] { maskedSpgemm(context(), {a}, {b}, dense); },
              failsWith("the mask must be a sparse"));
  EXPECT_THAT([&] { spgemm(context(), {a}, {b}, dense, {{}, std::nullopt, 1.5F}); },
              failsWith("chunk fraction must be above 0 and at most 1, but is 1.5"));
}

TEST_P(Spgemm, RunsEachOfTheVendorsAlgorithms) {
  const Matrix a = randomSparse(131, 97, 1), b = randomSparse(97, 113, 2);
  const Matrix expected = sparseProduct(a, b);
  for (const auto algorithm : {SpgemmAlgorithm::Alg1, SpgemmAlgorithm::Alg2, SpgemmAlgorithm::Alg3})
    EXPECT_TRUE(stores(times(context(), csr(a), csr(b), {{}, algorithm, 0.3F}), expected));
  EXPECT_THAT(remarks, IsEmpty());
}

TEST_P(Spgemm, SaysWhenItFallsBackFromTheVendor) {
  if (!onGpu())
    GTEST_SKIP() << "only a GPU has a vendor's library";
  context().options().kernels = KernelChoice::Vendor;
  const Tensor a = csr(randomSparse(9, 9, 1), I32);
  times(context(), a, a);
  maskedSpgemm(context(), {a}, {a}, a);
  EXPECT_THAT(remarks, ElementsAre(HasSubstr("no SpGEMM for i32: fell back"),
                                   HasSubstr("no masked SpGEMM: fell back")));
}

TEST_P(Spgemm, MasksToTheEntriesThatBothProductAndMaskHave) {
  for (const ElementType type : {I32, F32, C64}) {
    const bool complex = isComplex(type);
    const Matrix a = randomSparse(53, 11, 1, complex), b = randomSparse(11, 47, 2, complex);
    const Matrix mask = randomSparse(53, 47, 3, complex);
    for (const bool wide : {false, true}) {
      context().options().wideIndices = wide;
      const Tensor first = csr(a, type), second = csr(b, type), weights = csr(mask, type);
      for (const int alpha : {1, 3})
        EXPECT_TRUE(stores(maskedSpgemm(context(), {first}, {second}, weights, {.alpha = alpha}),
                           sparseMasked(sparseProduct(a, b, alpha), mask)));
    }
  }
}

TEST_P(Spgemm, MasksInEveryFormat) {
  const Matrix a = randomSparse(12, 18, 1), mask = randomSparse(18, 18, 2);
  const Matrix expected = sparseMasked(sparseProduct(transposed(a), a), mask);
  for (const Format& format : kFormats) {
    const Tensor factor = toTensor(a, F32, format);
    const Tensor result =
        maskedSpgemm(context(), {factor, true}, {factor}, toTensor(mask, F32, format));
    EXPECT_EQ(result.format(), format);
    EXPECT_TRUE(holds(result, expected));
  }
}

TEST_P(Spgemm, MasksEverythingAway) {
  const Tensor diagonal = csr({2, 2, {{0, 0, 1}, {1, 1, 1}}});
  for (const Matrix& mask : {Matrix{2, 2}, Matrix{2, 2, {{0, 1, 1}}}})
    EXPECT_TRUE(stores(maskedSpgemm(context(), {diagonal}, {diagonal}, csr(mask)), {2, 2}));
}

}  // namespace
}  // namespace spargo::testing
