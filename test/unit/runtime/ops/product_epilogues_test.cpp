// The bias, relu and dot product that follow an SpMV or SpMM.
#include <cmath>

#include "runtime/ops/products/products.h"
#include "testing/device_test.h"
#include "testing/reference.h"

namespace spargo::testing {
namespace {

using namespace reference;
using enum ElementType;

SPARGO_DEVICE_SUITE(ProductEpilogues);

/// max(result + 1 + bias, 0), with an element of `bias` for each row or each column.
Matrix biasedAndClamped(Matrix result, const Matrix& bias, bool byRow) {
  for (Entry& entry : result.entries) {
    const Number biased = entry.value + 1.0 + bias.entries[byRow ? entry.row : entry.column].value;
    entry.value = std::max(biased.real(), 0.0);
  }
  return result;
}

TEST_P(ProductEpilogues, SpmmAddsABiasAlongEitherDimensionAndClamps) {
  const Matrix a = randomSparse(11, 700, 1), b = randomDense(700, 8, 2), c = randomDense(11, 8, 3);
  const Matrix product = multiply(2, a, b, -1, c);
  for (const KernelChoice kernels : {KernelChoice::Auto, KernelChoice::Vendor})
    for (const ElementType type : {F32, F64, F16})
      for (const bool transposedOut : {false, true})
        for (const bool byRow : {false, true}) {
          context().options().kernels = kernels;
          const Matrix bias = randomDense(byRow ? 11 : 8, 1, 4);
          const Tensor vector = toVector(bias, type);
          const Tensor result =
              spmm(context(), {toTensor(a, type, Format::csr())}, {toTensor(b, type)},
                   toTensor(transposedOut ? transposed(c) : c, type),
                   {.alpha = 2,
                    .beta = -1,
                    .transposedOut = transposedOut,
                    .bias = 1,
                    .biasVector = &vector,
                    .biasDimension = byRow == transposedOut ? 1 : 0,
                    .relu = true});
          const Matrix expected = biasedAndClamped(product, bias, byRow);
          EXPECT_TRUE(holds(result, transposedOut ? transposed(expected) : expected));
        }
}

TEST_P(ProductEpilogues, ADotProductSeesTheResultAfterItsEpilogue) {
  // The second row is cut between blocks.
  const Matrix a = randomSparse(40, 3000, 1), x = randomDense(3000, 1, 2);
  const Matrix y = randomDense(40, 1, 3), bias = randomDense(40, 1, 4),
               with = randomDense(40, 1, 5);
  const Matrix expected = biasedAndClamped(multiply(1, a, x, 1, y), bias, true);
  const double dot = multiply(1, transposed(with), expected, 0, {}).entries[0].value.real();
  const Tensor vector = toVector(bias, F64);
  for (const KernelChoice kernels : {KernelChoice::Auto, KernelChoice::Vendor})
    for (const Format& format : {Format::csr(), Format::csc()}) {
      context().options().kernels = kernels;
      const Tensor sparse = toTensor(a, F64, format);
      for (int call = 0; call < 3; ++call) {
        const auto [result, actualDot] =
            spmvDot(context(), {sparse}, {toVector(x, F64)}, toVector(y, F64), toVector(with, F64),
                    {.bias = 1, .biasVector = &vector, .relu = true});
        EXPECT_TRUE(holds(result, expected));
        EXPECT_THAT(valuesOf<double>(actualDot), ::testing::ElementsAre(dot));
      }
    }
}

TEST_P(ProductEpilogues, ReluKeepsNanAndAnEmptyDotIsZero) {
  const Tensor a = toTensor({2, 2, {{0, 0, 1}, {1, 1, 1}}}, F32, Format::csr());
  const Tensor x = denseTensor<float>({2}, {NAN, -1});
  EXPECT_THAT(valuesOf<float>(spmv(context(), {a}, {x}, x, {.relu = true})),
              ::testing::ElementsAre(::testing::IsNan(), 0));
  const Tensor none(F32, Shape{0}), flat = toTensor({0, 2}, F32, Format::csr());
  EXPECT_THAT(valuesOf<float>(spmvDot(context(), {flat}, {x}, none, none).second),
              ::testing::ElementsAre(0));
}

TEST_P(ProductEpilogues, MisfitsAreRefusedByName) {
  const Tensor a = toTensor(randomSparse(3, 4, 1), F32, Format::csr());
  const Tensor x(F32, Shape{4}), y(F32, Shape{3}), whole(I32, Shape{3});
  EXPECT_THAT([&] { spmv(context(), {a}, {x}, y, {.biasVector = &x}); },
              failsWith("the bias 4xf32 does not run along dimension 0 of the output 3xf32"));
  EXPECT_THAT([&] { spmv(context(), {a}, {x}, whole, {.relu = true}); },
              failsWith("needs a real floating-point output, but it is 3xi32"));
  EXPECT_THAT([&] { spmvDot(context(), {a}, {x}, y, x); },
              failsWith("dot product of the output 3xf32 with 4xf32"));
}

}  // namespace
}  // namespace spargo::testing
