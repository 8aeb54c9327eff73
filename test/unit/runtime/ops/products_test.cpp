// SpMV, SpMM and SDDMM against the reference, crossed with format, type, transpose and --kernels.
#include "runtime/ops/products/products.h"

#include "testing/device_test.h"
#include "testing/reference.h"

namespace spargo::testing {
namespace {

using namespace reference;
using enum ElementType;

SPARGO_DEVICE_SUITE(Products);

struct Types {
  ElementType a, b, out;
};

constexpr Types kTypes[] = {{F32, F32, F32}, {F64, F64, F64}, {C32, C32, C32},    {C64, C64, C64},
                            {F16, F16, F16}, {F16, F16, F32}, {BF16, BF16, BF16}, {BF16, BF16, F32},
                            {I8, I8, I8},    {I8, I8, I32},   {I16, I16, I16},    {I32, I32, I32},
                            {I64, I64, I64}, {F32, F64, F64}, {F32, C32, C32},    {I8, F16, F32},
                            {F64, F64, F32}};

std::vector<Format> sparseFormats() {
  Format mixedWidths = Format::csr(2);
  mixedWidths.positionBytes = 8;
  return {Format::csr(), Format::csr(8), mixedWidths,      Format::csc(),
          Format::coo(), Format::dcsr(), Format::bsr(3, 3)};
}

/// One cell of the table. The operands are stored transposed and conjugated if `adjoint`.
struct Case {
  Types types;
  Format format;
  bool adjoint;

  Tensor store(const Matrix& matrix, ElementType type, const Format& as = {}) const {
    return toTensor(adjoint ? transposed(matrix, true) : matrix, type, as);
  }
  Factor enter(const Tensor& tensor) const { return {tensor, adjoint, adjoint}; }
};

/// Runs `check` over the table, and on a GPU under each choice of kernels.
void forEachCase(Context& context, const std::function<void(const Case&)>& check) {
  const bool onGpu = context.device().kind() == DeviceKind::Cuda;
  const std::vector<Format> formats = sparseFormats();
  for (const KernelChoice kernels : {KernelChoice::Auto, KernelChoice::Vendor})
    for (const Types& types : kTypes)
      for (std::size_t format = 0; format < formats.size(); ++format)
        for (const bool adjoint : {false, true}) {
          if (kernels == KernelChoice::Vendor && !onGpu)
            return;
          SCOPED_TRACE(concat(types.a, " x ", types.b, " -> ", types.out, ", format ", format,
                              adjoint ? ", adjoint" : "", ", kernels ", static_cast<int>(kernels)));
          context.options().kernels = kernels;
          context.options().wideIndices = format == 1;
          check({types, formats[format], adjoint});
        }
}

TEST(Reference, MatchesProductsWorkedByHand) {
  const Matrix a{2, 3, {{0, 0, 1}, {0, 2, 2}, {1, 1, 3}}};
  const Matrix b{3, 2, {{0, 0, 4}, {1, 0, 5}, {2, 0, 6}, {2, 1, 7}}};
  EXPECT_THAT(valuesOf<double>(toTensor(multiply(2, a, b, 10, filled(2, 2, 1)), F64)),
              ::testing::ElementsAre(42, 38, 40, 10));
  const Matrix mask{2, 2, {{0, 1, 3}}};
  EXPECT_EQ(sample(2, a, b, 10, mask).entries[0].value, Number(58));
  EXPECT_EQ(sample(2, a, b, 10, mask, true).entries[0].value, Number(84));
}

TEST_P(Products, SpmvMatchesTheReferenceOnFirstAndLaterCalls) {
  forEachCase(context(), [&](const Case& with) {
    const Matrix a = randomSparse(21, 39, 1, isComplex(with.types.a));
    const Matrix x = randomDense(39, 1, 2, isComplex(with.types.b)), y = randomDense(21, 1, 3);
    const Tensor left = with.store(a, with.types.a, with.format);
    const Tensor right = toVector(x, with.types.b), out = toVector(y, with.types.out);
    for (int call = 0; call < 2; ++call)
      EXPECT_TRUE(holds(spmv(context(), with.enter(left), {right}, out, {.alpha = 2, .beta = -3}),
                        multiply(2, a, x, -3, y)));
  });
}

TEST_P(Products, SpmmMatchesTheReference) {
  forEachCase(context(), [&](const Case& with) {
    const Matrix a = randomSparse(21, 39, 1, isComplex(with.types.a));
    const Matrix b = randomDense(39, 8, 2, isComplex(with.types.b)), c = randomDense(21, 8, 3);
    const Tensor left = with.store(a, with.types.a, with.format);
    const Tensor right = with.store(b, with.types.b);
    const Tensor result =
        spmm(context(), with.enter(left), with.enter(right), with.store(c, with.types.out),
             {.alpha = 2, .beta = -3, .transposedOut = with.adjoint});
    const Matrix expected = multiply(2, a, b, -3, c);
    EXPECT_TRUE(holds(result, with.adjoint ? transposed(expected) : expected));
  });
}

TEST_P(Products, SddmmMatchesTheReferenceAndKeepsThePattern) {
  forEachCase(context(), [&](const Case& with) {
    const Matrix a = randomDense(12, 8, 1, isComplex(with.types.a));
    const Matrix b = randomDense(8, 15, 2, isComplex(with.types.b));
    const Tensor left = with.store(a, with.types.a), right = with.store(b, with.types.b);
    const Tensor mask = with.store(randomSparse(12, 15, 3), with.types.out, with.format);
    // Blocks store zeros too.
    const Matrix stored = with.adjoint ? transposed(toMatrix(mask)) : toMatrix(mask);
    for (const Sampling sampling : {Sampling::Add, Sampling::Scale}) {
      const Tensor result = sddmm(context(), with.enter(left), with.enter(right), mask, sampling,
                                  {.alpha = 2, .beta = -3, .transposedOut = with.adjoint});
      const Matrix expected = sample(2, a, b, -3, stored, sampling == Sampling::Scale);
      EXPECT_TRUE(holds(result, with.adjoint ? transposed(expected) : expected));
      EXPECT_EQ(result.pattern(), mask.pattern());
    }
  });
}

TEST_P(Products, WorkInPlaceOnlyOnAnOutputThatNobodyElseHolds) {
  const Matrix a = randomSparse(9, 9, 1), x = randomDense(9, 1, 2);
  Tensor left = toTensor(a, F32, Format::csr());
  const Tensor right = toVector(x, F32);
  Tensor y = spmv(context(), {left}, {right}, right);
  EXPECT_TRUE(holds(right, x));

  const Buffer* own = y.values().get();
  y = spmv(context(), {left}, {right}, std::move(y));
  EXPECT_EQ(y.values().get(), own);
  EXPECT_TRUE(holds(y, multiply(2, a, x, 1, x)));

  const Tensor column = toTensor(x, F32);
  own = left.values().get();
  left = sddmm(context(), {column}, {column, true}, std::move(left), Sampling::Add);
  EXPECT_EQ(left.values().get(), own);
  EXPECT_TRUE(holds(left, sample(1, x, transposed(x), 1, a)));
}

TEST_P(Products, BooleansMultiplyByAndAndAddByOr) {
  const Tensor a = toTensor({2, 3, {{0, 0, 1}, {0, 1, 1}, {1, 2, 1}}}, I1, Format::csr());
  const Tensor x = toVector({3, 1, {{0, 0, 1}, {1, 0, 1}}}, I1);
  EXPECT_TRUE(holds(spmv(context(), {a}, {x}, toVector({2, 1}, I1)), {2, 1, {{0, 0, 1}}}));
}

TEST_P(Products, ShapeErrorsNameBothOperands) {
  const Tensor a = toTensor(randomSparse(3, 4, 1), F32, Format::csr());
  const Tensor three(F32, Shape{3}), four(F32, Shape{4}), b(F32, Shape{4, 2}), c(F32, Shape{3, 2});
  EXPECT_THAT([&] { spmv(context(), {a}, {three}, three); },
              failsWith("spmv: cannot multiply sparse 3x4xf32 by 3xf32: the matrix has 4 columns"));
  EXPECT_THAT([&] { spmv(context(), {a}, {four}, four); },
              failsWith("has 3 elements, but the output is 4xf32"));
  EXPECT_THAT([&] { spmv(context(), {a}, {b}, three); },
              failsWith("the right factor must be a dense vector, but is 4x2xf32"));
  EXPECT_THAT([&] { spmm(context(), {a, true}, {b}, c); },
              failsWith("spmm: cannot multiply transposed sparse 3x4xf32 by 4x2xf32"));
  EXPECT_THAT([&] { spmm(context(), {a}, {b}, c, {.transposedOut = true}); },
              failsWith("is 2x3, but the output is 3x2xf32"));
  EXPECT_THAT([&] { sddmm(context(), {b}, {c, true}, a, Sampling::Add); },
              failsWith("sddmm: the product of 4x2xf32 and transposed 3x2xf32 is 4x3"));
  EXPECT_THAT([&] { sddmm(context(), {c}, {b, true}, c, Sampling::Add); },
              failsWith("the mask must be a sparse matrix"));
}

}  // namespace
}  // namespace spargo::testing
