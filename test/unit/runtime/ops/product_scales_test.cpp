// The numbers of a product: each applies where it is written, and a zero hides nothing.
#include <cmath>

#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/convert.h"
#include "testing/device_test.h"
#include "testing/reference.h"

namespace spargo::testing {
namespace {

using namespace reference;
using enum ElementType;
using ::testing::Each;
using ::testing::IsNan;

SPARGO_DEVICE_SUITE(ProductScales);

/// Every element of every product of two full 4x4 matrices, or of one and a vector.
std::vector<double> allProducts(Context& context, ElementType type, ElementType outType,
                                double left, double right, double old, ProductSpec spec) {
  const auto full = [&](Shape shape, double value, ElementType as) {
    const std::vector<double> values(shape.size() == 1 ? 4 : 16, value);
    return castValues(context, denseTensor(std::move(shape), values), as);
  };
  const auto sparse = [&](const Tensor& dense, const Format& format = Format::csr()) {
    return convert(context, dense, format);
  };
  const Tensor a = full({4, 4}, left, type), b = full({4, 4}, right, type);
  const Tensor x = full({4}, right, type), y = full({4}, old, outType);
  const Tensor c = full({4, 4}, old, outType);
  std::vector<double> elements;
  const auto add = [&](const Tensor& result) {
    const std::vector<double> values = valuesOf<double>(castValues(context, result, F64));
    elements.insert(elements.end(), values.begin(), values.end());
  };
  add(spmv(context, {sparse(a)}, {x}, y, spec));
  add(spmv(context, {sparse(a), true}, {x}, y, spec));
  add(spmm(context, {sparse(a)}, {b}, c, spec));
  add(sddmm(context, {a}, {b, true}, sparse(c), Sampling::Add, spec));
  add(sddmm(context, {a}, {b}, sparse(c, Format::csc()), Sampling::Add, spec));
  add(spgemm(context, {sparse(a)}, {sparse(b)}, sparse(c), {spec}));
  add(gemm(context, {a}, {b}, c, spec));
  return elements;
}

TEST_P(ProductScales, AScaleAppliesToItsOwnFactorInThatFactorsType) {
  for (const KernelChoice kernels : {KernelChoice::Auto, KernelChoice::Vendor}) {
    context().options().kernels = kernels;
    const auto products = [&](ElementType type, ElementType out, double left, double right,
                              std::optional<Scalar> scaleA, std::optional<Scalar> scaleB) {
      return allProducts(context(), type, out, left, right, isInteger(out) ? 77 : NAN,
                         {.readsOutput = false, .scaleA = scaleA, .scaleB = scaleB});
    };
    EXPECT_THAT(products(F16, F16, 1e4, 1e4, 1e-4, 1e-4), Each(4));
    EXPECT_THAT(products(F16, F64, 1e4, 1e4, 1e-4, 1e-4), Each(4));
    EXPECT_THAT(products(F32, F32, 0x1p70, 0x1p90, {}, 0x1p-90), Each(0x1p72));
    EXPECT_THAT(products(F32, F32, 0x1p-90, 0x1p-70, 0x1p90, {}), Each(0x1p-68));
    EXPECT_THAT(products(F16, F32, 1e4, 1e-4, 10, {}), Each(INFINITY));
    EXPECT_THAT(products(F32, F32, 1, 1, {}, INFINITY), Each(INFINITY));
    EXPECT_THAT(products(I8, I32, 100, 1, 2, 3), Each(4 * -56 * 3));
    EXPECT_THAT(products(C64, C64, 2, 3, Complex<double>{0, 1}, Complex<double>{0, 2}), Each(-48));
  }
}

TEST_P(ProductScales, AZeroHidesNoNan) {
  for (const KernelChoice kernels : {KernelChoice::Auto, KernelChoice::Vendor}) {
    context().options().kernels = kernels;
    EXPECT_THAT(allProducts(context(), F32, F32, 1, 1, NAN, {.beta = 0}), Each(IsNan()));
    EXPECT_THAT(allProducts(context(), F32, F32, 1, NAN, 1, {.alpha = 0}), Each(IsNan()));
    EXPECT_THAT(allProducts(context(), F32, F32, 1, INFINITY, 1, {.scaleB = 0}), Each(IsNan()));
  }
}

TEST_P(ProductScales, ScalesCostNoLaunch) {
  const Tensor a = toTensor(randomSparse(8, 8, 1), F32, Format::csr());
  const Tensor b = toTensor(randomDense(8, 8, 2), F32), x = toVector(randomDense(8, 1, 3), F32);
  const auto launches = [&](const ProductSpec& spec) {
    const std::int64_t before = context().stats().launches;
    spmv(context(), {a}, {x}, x, spec);
    spmm(context(), {a}, {b}, b, spec);
    sddmm(context(), {b}, {b, true}, a, Sampling::Scale, spec);
    return context().stats().launches - before;
  };
  launches({});
  EXPECT_EQ(launches({.scaleA = 2, .scaleB = 3}), launches({}));
}

TEST_P(ProductScales, AlphaMultipliesWholeSumsOfATransposedProduct) {
  const Tensor a = toTensor({2, 1, {{0, 0, 0x1p100}, {1, 0, -0x1p100}}}, F32, Format::csr());
  const Tensor x = denseTensor<float>({2}, {1, 1}), y = denseTensor<float>({1}, {5});
  EXPECT_THAT(valuesOf<float>(spmv(context(), {a, true}, {x}, y, {.alpha = 0x1p100})), Each(5));
}

}  // namespace
}  // namespace spargo::testing
