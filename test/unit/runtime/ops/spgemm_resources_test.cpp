// What SpGEMM promises about memory, the reuse of patterns and repeatable bits.
#include <algorithm>
#include <cstdlib>

#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/assemble.h"
#include "testing/device_test.h"
#include "testing/sparse_reference.h"

namespace spargo::testing {
namespace {

using namespace reference;
using ::testing::Contains;
using ::testing::HasSubstr;

SPARGO_DEVICE_SUITE(SpgemmResources);

Tensor csr(const Matrix& matrix) { return toTensor(matrix, ElementType::F32, Format::csr()); }

Tensor times(Context& context, const Tensor& a, const Tensor& b, std::int32_t indexBytes = 4) {
  return spgemm(context, {a}, {b},
                toTensor({a.size(0), b.size(1)}, a.type(), Format::csr(indexBytes)));
}

/// Ones in row i at the columns i % stride, that plus stride, and so on.
Tensor stridedOnes(std::int32_t rows, std::int32_t columns, std::int32_t stride = 1) {
  std::vector<std::int32_t> positions = {0}, coordinates;
  for (std::int32_t row = 0; row < rows; ++row) {
    for (std::int32_t column = row % stride; column < columns; column += stride)
      coordinates.push_back(column);
    positions.push_back(coordinates.size());
  }
  const std::size_t entries = coordinates.size();
  const std::vector<LevelStorage> levels = {
      {}, {Buffer::fromVector(std::move(positions)), Buffer::fromVector(std::move(coordinates))}};
  return {ElementType::F32,
          std::make_shared<Pattern>(Shape{rows, columns}, Format::csr(), levels, entries),
          Buffer::fromVector(std::vector<float>(entries, 1))};
}

/// The same arrays as a pattern that nothing is known about.
Tensor afresh(const Tensor& tensor) {
  const Pattern& old = *tensor.pattern();
  return {tensor.type(),
          std::make_shared<Pattern>(old.shape(), old.format(), old.levels(), old.entries()),
          tensor.values()};
}

std::int64_t countOf(float value, const Tensor& tensor) {
  return std::ranges::count(tensor.values()->read<float>(), value);
}

/// Puts the tensor on the device, and limits memory to what is then held and `spareBytes` more.
void limitMemory(Context& context, std::initializer_list<Tensor> operands, std::size_t spareBytes) {
  for (const Tensor& tensor : operands) {
    const LevelStorage& level = tensor.pattern()->levels()[1];
    for (const BufferRef& buffer : {level.positions, level.coordinates, tensor.values()})
      buffer->device(context, Access::Read);
  }
  context.options().memoryLimit = context.stats().liveDeviceBytes + spareBytes;
}

std::size_t csrBytes(std::int64_t rows, std::int64_t entries) {
  return 4 * (rows + 1) + 8 * entries;
}

#define SKIP_IF_TOO_SLOW()                            \
  if (!onGpu() && !std::getenv("SPARGO_HEAVY_TESTS")) \
  GTEST_SKIP() << "billions of products: set SPARGO_HEAVY_TESTS to run this without a GPU"

TEST_P(SpgemmResources, CountsMoreThanTwoToThe31Products) {
  SKIP_IF_TOO_SLOW();
  for (const std::int32_t size : {1291, 1626}) {
    const Tensor ones = stridedOnes(size, size);
    EXPECT_EQ(countOf(size, times(context(), ones, ones)), size * size);
  }
}

TEST_P(SpgemmResources, FinishesThoseProductsWhenAskedForTheVendor) {
  if (!onGpu())
    GTEST_SKIP() << "only a GPU has a vendor's library";
  context().options().kernels = KernelChoice::Vendor;
  for (const std::int32_t size : {1291, 1626}) {
    const Tensor ones = stridedOnes(size, size);
    EXPECT_EQ(countOf(size, times(context(), ones, ones)), size * size);
  }
  EXPECT_THAT(remarks, Contains(HasSubstr("in ALG1: stepped down to ALG2")));
}

TEST_P(SpgemmResources, SquaresAHalfFullMatrixInLittleMoreThanTheResult) {
  const std::int32_t size = onGpu() || std::getenv("SPARGO_HEAVY_TESTS") ? 2000 : 300;
  const Tensor half = stridedOnes(size, size, 2);
  limitMemory(context(), {half}, csrBytes(size, half.valueCount()) + 6000);
  for (const KernelChoice kernels : {KernelChoice::Native, KernelChoice::Vendor}) {
    context().options().kernels = kernels;
    EXPECT_EQ(countOf(0.5F * size, times(context(), half, half)), half.valueCount());
  }
  if (onGpu())
    EXPECT_THAT(remarks, Contains(HasSubstr("in every algorithm: fell back")));
}

TEST_P(SpgemmResources, StepsDownToTheVendorsAlgorithmThatFits) {
  if (!onGpu())
    GTEST_SKIP() << "only a GPU has a vendor's library";
  const Tensor half = stridedOnes(600, 600, 2);
  limitMemory(context(), {half}, 600 << 20);
  context().options().kernels = KernelChoice::Vendor;
  EXPECT_EQ(countOf(300, times(context(), half, half)), half.valueCount());
  EXPECT_THAT(remarks, Contains(HasSubstr("stepped down")));
  EXPECT_THAT(remarks, Not(Contains(HasSubstr("fell back"))));
}

TEST_P(SpgemmResources, WorksInChunksOfRowsWhenItsQueuesDoNotFit) {
  constexpr std::int64_t kRows = 40'001;
  Matrix a{kRows, 3};
  for (std::int64_t row = 0; row < kRows; row += 97)
    a.entries.push_back({row, row % 41 == 0 ? 2 : row % 2, 1 + row % 5});
  Matrix b{3, 3000, {{0, 7, 2}}};
  for (std::int64_t column = 0; column < b.columns; ++column) {
    if (column % 40 == 0)
      b.entries.push_back({1, column, 3});
    b.entries.push_back({2, column, 1 + column % 3});
  }
  const Matrix expected = sparseProduct(a, b);
  const Tensor first = csr(a), second = csr(b), out = csr({kRows, b.columns});
  limitMemory(context(), {first, second}, csrBytes(kRows, std::ssize(expected.entries)) + 30'000);
  EXPECT_TRUE(stores(spgemm(context(), {first}, {second}, out), expected));
}

TEST_P(SpgemmResources, SaysHowMuchAResultNeedsThatCannotFit) {
  const Tensor column = stridedOnes(500, 1), row = stridedOnes(1, 500);
  limitMemory(context(), {column, row}, 1 << 20);
  EXPECT_THAT([&] { times(context(), column, row); },
              failsWith("the product has 250000 entries and needs 2002004 bytes: out of memory"));
  EXPECT_EQ(countOf(500, times(context(), row, column)), 1);
}

TEST_P(SpgemmResources, WidensTheIndicesOfAResultPastTwoToThe31Entries) {
  constexpr std::int64_t kSize = 46'341;
  const Tensor column = stridedOnes(kSize, 1), row = stridedOnes(1, kSize);
  SKIP_IF_TOO_SLOW();
  EXPECT_THAT([&] { times(context(), column, row); },
              failsWith("has 2147488281 entries, but its format's 32-bit positions"));
  if (!onGpu() || context().availableBytes() < std::size_t{30} << 30)
    return;
  const Tensor product = times(context(), column, row, 8);
  ASSERT_EQ(product.valueCount(), kSize * kSize);
  const auto lastOf = [&](const BufferRef& buffer, std::size_t bytes) {
    return buffer->device(context(), Access::Read).offsetBy(buffer->bytes() - bytes);
  };
  const LevelStorage& level = product.pattern()->levels()[1];
  EXPECT_EQ(context().readBack<std::int64_t>(lastOf(level.positions, 8)), kSize * kSize);
  EXPECT_EQ(context().readBack<std::int64_t>(lastOf(level.coordinates, 8)), kSize - 1);
  EXPECT_EQ(context().readBack<float>(lastOf(product.values(), 4)), 1);
}

TEST_P(SpgemmResources, NeverFormsTheFullProductUnderAMask) {
  constexpr std::int32_t kSize = 3001;
  const Tensor column = stridedOnes(kSize, 1), row = stridedOnes(1, kSize);
  const Tensor diagonal = stridedOnes(kSize, kSize, kSize);
  limitMemory(context(), {column, row, diagonal}, 64 * kSize);
  EXPECT_EQ(countOf(1, maskedSpgemm(context(), {column}, {row}, diagonal)), kSize);
}

TEST_P(SpgemmResources, RunsOnlyTheNumericPhaseForNewValues) {
  Matrix a = randomSparse(41, 41, 1);
  const Tensor first = csr(a), product = times(context(), first, first);
  for (Entry& entry : a.entries)
    entry.value += 5;
  const Tensor second(first.type(), first.pattern(), csr(a).values());

  const std::int64_t launches = context().stats().launches;
  const Tensor rerun = times(context(), second, second);
  EXPECT_EQ(context().stats().launches - launches, 1);
  EXPECT_EQ(rerun.pattern(), product.pattern());
  EXPECT_TRUE(stores(rerun, sparseProduct(a, a)));
}

TEST_P(SpgemmResources, ReusesBothPatternsOfAChainWhoseResultsAreDropped) {
  const Tensor a = csr(randomSparse(21, 21, 1)), p = csr(randomSparse(21, 9, 2));
  const Tensor r = csr(randomSparse(9, 21, 3));
  std::int64_t launches = 0;
  for (int trip = 0; trip < 3; ++trip) {
    launches = context().stats().launches;
    times(context(), r, times(context(), a, p));
  }
  EXPECT_EQ(context().stats().launches - launches, 2);
}

TEST_P(SpgemmResources, TellsPartnersOfOneShapeAndSizeApart) {
  const Matrix a = randomSparse(9, 9, 1);
  const Tensor factor = csr(a);
  for (std::int64_t column = 0; column < 9; ++column) {
    const Matrix b{9, 9, {{1, column, 2}}};
    EXPECT_TRUE(stores(times(context(), factor, csr(b)), sparseProduct(a, b)));
  }
}

TEST_P(SpgemmResources, HoldsNoMoreAfterAThousandProductsThanAfterTheFirst) {
  const Tensor a = csr(randomSparse(21, 21, 1));
  for (const KernelChoice kernels : {KernelChoice::Native, KernelChoice::Vendor}) {
    context().options().kernels = kernels;
    const auto heldAfter = [&](int products) {
      for (int product = 0; product < products; ++product)
        times(context(), a, afresh(a));
      context().queue().synchronize();
      return std::pair<std::int64_t, std::size_t>(
          context().stats().liveDeviceBytes, onGpu() ? context().device().availableBytes() : 0);
    };
    const auto afterFirst = heldAfter(1);
    EXPECT_EQ(heldAfter(1000), afterFirst);
  }
}

TEST_P(SpgemmResources, DoesNotHangAChainOfResultsOnItsFirstFactor) {
  const Tensor start = stridedOnes(21, 21, 3), identity = stridedOnes(21, 21, 21);
  Tensor x = times(context(), times(context(), start, identity), identity);
  const std::int64_t held = context().stats().liveDeviceBytes;
  for (int step = 0; step < 50; ++step)
    x = times(context(), x, identity);
  EXPECT_EQ(context().stats().liveDeviceBytes, held);
}

TEST_P(SpgemmResources, GivesIdenticalBitsOnEveryDeterministicRun) {
  context().options().deterministic = true;
  const auto withFractions = [](Matrix matrix) {
    for (Entry& entry : matrix.entries)
      entry.value /= 3.0 + (entry.row * 7 + entry.column) % 101;
    return csr(matrix);
  };
  const Tensor a = withFractions(randomSparse(5, 1501, 1));
  const Tensor b = withFractions(randomSparse(1501, 1201, 2));
  const Tensor mask = stridedOnes(5, 1201);
  const auto bits = [&] {
    return std::pair(valuesOf<std::uint32_t>(times(context(), afresh(a), b)),
                     valuesOf<std::uint32_t>(maskedSpgemm(context(), {a}, {b}, mask)));
  };
  const auto first = bits();
  for (int run = 0; run < 100; ++run)
    ASSERT_EQ(bits(), first);
}

}  // namespace
}  // namespace spargo::testing
