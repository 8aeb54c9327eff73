// Inputs on which sparse products commonly go wrong.
#include <cmath>
#include <limits>

#include "runtime/ops/products/products.h"
#include "testing/device_test.h"
#include "testing/reference.h"

namespace spargo::testing {
namespace {

using namespace reference;
using enum ElementType;

SPARGO_DEVICE_SUITE(ProductEdges);

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// Runs `check` under each choice of kernels that the device has.
void forEachChoice(Context& context, const std::function<void()>& check) {
  check();
  if (context.device().kind() != DeviceKind::Cuda)
    return;
  SCOPED_TRACE("--kernels vendor");
  context.options().kernels = KernelChoice::Vendor;
  check();
}

/// Checks all three products of `a` at one dense width, twice each. With beta = 0 the unread
/// outputs start as NaN.
void checkProducts(Context& context, const Matrix& a, std::int64_t width, double beta,
                   const std::function<Tensor(Tensor)>& place = std::identity()) {
  SCOPED_TRACE(concat(a.rows, "x", a.columns, ", width ", width, ", beta ", beta));
  const ProductSpec options{.alpha = 2, .beta = beta, .readsOutput = beta != 0};
  const auto start = [&](Matrix matrix) {
    for (Entry& entry : matrix.entries)
      entry.value = beta == 0 ? kNan : entry.value;
    return matrix;
  };
  const Matrix x = randomDense(a.columns, 1, 2), y = randomDense(a.rows, 1, 3);
  const Matrix b = randomDense(a.columns, width, 4), c = randomDense(a.rows, width, 5);
  const Tensor sparse = place(toTensor(a, F32, Format::csr()));
  const Tensor vector = place(toVector(x, F32)), back = place(toVector(y, F32));
  const Tensor left = place(toTensor(c, F32)), right = place(toTensor(b, F32));
  const Matrix product = multiply(2, a, b, beta, c);
  const Matrix sampled = sample(2, c, transposed(b), beta, a);
  for (int call = 0; call < 2; ++call) {
    EXPECT_TRUE(holds(spmv(context, {sparse}, {vector}, place(toVector(start(y), F32)), options),
                      multiply(2, a, x, beta, y)));
    EXPECT_TRUE(
        holds(spmv(context, {sparse, true}, {back}, place(toVector(start(x), F32)), options),
              multiply(2, transposed(a), y, beta, x)));
    EXPECT_TRUE(
        holds(spmm(context, {sparse}, {right}, place(toTensor(start(c), F32)), options), product));
    EXPECT_TRUE(holds(sddmm(context, {left}, {right, true},
                            place(toTensor(start(a), F32, Format::csr())), Sampling::Add, options),
                      sampled));
  }
}

TEST_P(ProductEdges, OddWidthsAreRight) {
  forEachChoice(context(), [&] {
    for (const int width : {1, 2, 3, 4, 31, 32, 33, 64, 100, 143})
      checkProducts(context(), randomSparse(23, 37, 1), width, 1);
  });
}

TEST_P(ProductEdges, EmptyOperandsStillApplyBeta) {
  forEachChoice(context(), [&] {
    for (const double beta : {0, 2}) {
      for (const Matrix& a : {Matrix{3, 4}, Matrix{3, 0}, Matrix{0, 3}, Matrix{0, 0}})
        checkProducts(context(), a, 4, beta);
      checkProducts(context(), randomSparse(5, 4, 1), 0, beta);
    }
  });
}

TEST_P(ProductEdges, BetaZeroNeverReadsTheOutput) {
  forEachChoice(context(), [&] { checkProducts(context(), randomSparse(23, 37, 1), 8, 0); });
}

TEST_P(ProductEdges, EveryRemainderOfTheWidthIsSummedOnce) {
  const Matrix a = randomSparse(5, 6, 1);
  for (std::int64_t width = 2; width <= 82; ++width) {
    const Matrix b = randomDense(6, width, 2), c = randomDense(5, width, 3);
    for (const ElementType type : {F32, F64})
      for (const double beta : {0, 3})
        EXPECT_TRUE(holds(spmm(context(), {toTensor(a, type, Format::csr())}, {toTensor(b, type)},
                               toTensor(c, type), {.beta = beta, .readsOutput = beta != 0}),
                          multiply(1, a, b, beta, c)))
            << type << ", width " << width;
  }
}

TEST_P(ProductEdges, RowsLongerThanAnyOneThreadBlocksShareAreRight) {
  Matrix a = randomSparse(9, 9001, 1);
  for (std::int64_t column = 5; column < 700; ++column)
    a.entries.push_back({3, column, 1});
  for (const bool wide : {false, true}) {
    context().options().wideIndices = wide;
    checkProducts(context(), a, wide ? 3 : 4, -1);
  }
}

TEST_P(ProductEdges, ArraysAlignedToTheirElementAloneAreRight) {
  const auto shift = [&](const BufferRef& buffer) {
    auto memory = std::make_shared<DeviceMemory>(context().allocate(buffer->bytes() + 4));
    const DevicePtr start = memory->get().offsetBy(4);
    context().queue().copy(start, buffer->device(context(), Access::Read), buffer->bytes());
    return Buffer::overDevice(context(), start, buffer->bytes(), memory);
  };
  const auto place = [&](const Tensor& tensor) -> Tensor {
    if (!tensor.isSparse())
      return {F32, tensor.shape(), shift(tensor.values())};
    const LevelStorage& level = tensor.pattern()->levels()[1];
    const std::vector<LevelStorage> levels{{}, {shift(level.positions), shift(level.coordinates)}};
    return {F32,
            std::make_shared<Pattern>(tensor.shape(), tensor.format(), levels, tensor.valueCount()),
            shift(tensor.values())};
  };
  forEachChoice(context(), [&] { checkProducts(context(), randomSparse(23, 37, 1), 8, 1, place); });
}

TEST_P(ProductEdges, AVeryWideDenseOperandIsRightInBothLayouts) {
  constexpr std::int64_t kWidth = 1'400'000;
  const Tensor a = toTensor({4, 4, {{0, 1, 2}, {2, 0, 1}, {2, 3, 3}}}, F32, Format::csr());
  const Tensor ones = denseTensor({4 * kWidth}, std::vector<float>(4 * kWidth, 1));
  forEachChoice(context(), [&] {
    for (const bool columnMajor : {false, true}) {
      const Shape shape = columnMajor ? Shape{kWidth, 4} : Shape{4, kWidth};
      const Tensor b(F32, shape, ones.values());
      const Tensor c = spmm(context(), {a}, {b, columnMajor}, Tensor(F32, shape),
                            {.readsOutput = false, .transposedOut = columnMajor});
      const float* values = c.values()->read<float>().data();
      constexpr float kRowSums[] = {2, 0, 4, 0};
      std::int64_t wrong = 0;
      for (std::int64_t i = 0; i < 4 * kWidth; ++i)
        wrong += values[i] != kRowSums[columnMajor ? i % 4 : i / kWidth];
      EXPECT_EQ(wrong, 0);
    }
  });
}

TEST_P(ProductEdges, AnAbsentEntryIgnoresInfAndNan) {
  const Tensor a = toTensor({3, 3, {{0, 1, 2}, {2, 1, 3}}}, F32, Format::csr());
  const Tensor x = denseTensor<float>({3}, {INFINITY, 5, NAN});
  const Tensor b = denseTensor<float>({3, 2}, {INFINITY, NAN, 5, 6, NAN, INFINITY});
  forEachChoice(context(), [&] {
    EXPECT_THAT(
        valuesOf<float>(spmv(context(), {a}, {x}, Tensor(F32, Shape{3}), {.readsOutput = false})),
        ::testing::ElementsAre(10, 0, 15));
    EXPECT_THAT(valuesOf<float>(
                    spmm(context(), {a}, {b}, Tensor(F32, Shape{3, 2}), {.readsOutput = false})),
                ::testing::ElementsAre(10, 12, 0, 0, 15, 18));
  });
}

TEST_P(ProductEdges, HalfPrecisionIsSummedInSingle) {
  constexpr std::int64_t kLength = 196'608;
  const Tensor a = toTensor(filled(1, kLength, 1.0 / 16), F16, Format::csr());
  const Tensor x = denseTensor({kLength}, std::vector(kLength, Half(1)));
  const Tensor b = denseTensor({kLength, 8}, std::vector(kLength * 8, Half(1)));
  forEachChoice(context(), [&] {
    EXPECT_TRUE(holds(spmv(context(), {a}, {x}, toVector({1, 1}, F16)), filled(1, 1, 12288)));
    EXPECT_TRUE(holds(spmm(context(), {a}, {b}, toTensor({1, 8}, F16)), filled(1, 8, 12288)));
  });
}

TEST_P(ProductEdges, SinglePrecisionKeepsAllItsBits) {
  Matrix identity{32, 32};
  for (std::int64_t i = 0; i < 32; ++i)
    identity.entries.push_back({i, i, 1});
  const Matrix b = filled(32, 32, 1 + std::ldexp(1, -12));
  const Tensor sparse = toTensor(identity, F32, Format::csr()), dense = toTensor(identity, F32);
  const Tensor right = toTensor(b, F32);
  forEachChoice(context(), [&] {
    EXPECT_TRUE(holds(spmm(context(), {sparse}, {right}, right, {.readsOutput = false}), b));
    EXPECT_TRUE(holds(sddmm(context(), {dense}, {right}, toTensor(b, F32, Format::csr()),
                            Sampling::Add, {.readsOutput = false}),
                      b));
  });
}

TEST_P(ProductEdges, DeterministicProductsRepeatTheirBits) {
  context().options().deterministic = true;
  Matrix a = filled(10'000, 2, 0);
  for (Entry& entry : a.entries)
    entry.value = std::sin(3 * entry.row + entry.column);
  const Tensor b = toTensor(a, F32), x = toVector(filled(10'000, 1, 0.3), F32);
  forEachChoice(context(), [&] {
    const Tensor sparse = toTensor(a, F32, Format::csr());
    const auto run = [&] {
      return std::pair(valuesOf<float>(spmv(context(), {sparse, true}, {x}, Tensor(F32, Shape{2}),
                                            {.readsOutput = false})),
                       valuesOf<float>(spmm(context(), {sparse, true}, {b},
                                            Tensor(F32, Shape{2, 2}), {.readsOutput = false})));
    };
    const auto first = run();
    for (int i = 1; i < 100; ++i)
      ASSERT_EQ(run(), first);
  });
}

TEST_P(ProductEdges, ANewPatternAtAFreedAddressGetsItsOwnPlan) {
  const Matrix x = randomDense(12, 1, 2);
  const Tensor vector = toVector(x, F64);
  forEachChoice(context(), [&] {
    for (std::int64_t row = 0; row < 3; ++row) {
      const Matrix a{12, 12, {{row, 1, 2}, {row, 5 + row, 3}, {11 - row, row, 1}}};
      const Tensor sparse = toTensor(a, F64, Format::csr());
      for (const bool transpose : {false, true, false, true})
        EXPECT_TRUE(holds(spmv(context(), {sparse, transpose}, {vector}, vector),
                          multiply(1, transpose ? transposed(a) : a, x, 1, x)));
    }
  });
}

TEST_P(ProductEdges, TheVendorsPathSaysWhenItFallsBack) {
  context().options().kernels = KernelChoice::Vendor;
  const Matrix a = randomSparse(9, 9, 1), x = randomDense(9, 1, 2);
  for (const ElementType type : {F32, I64}) {
    const Tensor sparse = toTensor(a, type, Format::csr()), vector = toVector(x, type);
    std::string_view kernel;
    EXPECT_TRUE(holds(spmv(context(), {sparse}, {vector}, vector, {.kernelUsed = &kernel}),
                      multiply(1, a, x, 1, x)));
    EXPECT_EQ(kernel == "cusparse", onGpu() && type == F32);
  }
  if (onGpu())
    EXPECT_THAT(remarks, ::testing::ElementsAre(::testing::HasSubstr(
                             "spmv fell back to Spargo's own kernel: cuSPARSE lacks i64")));
}

}  // namespace
}  // namespace spargo::testing
