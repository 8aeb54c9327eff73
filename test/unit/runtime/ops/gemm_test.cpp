#include "runtime/core/libraries.h"
#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/assemble.h"
#include "testing/device_test.h"
#include "testing/format_samples.h"

namespace spargo::testing {
namespace {

using enum ElementType;
using ::testing::Each;

SPARGO_DEVICE_SUITE(Gemm);

constexpr KernelChoice kBothKernels[] = {KernelChoice::Auto, KernelChoice::Native};

TEST_P(Gemm, MatchesAProductWorkedByHand) {
  const Tensor a = denseTensor<float>({1, 2}, {1, 2}), b = denseTensor<float>({2, 2}, {3, 4, 5, 6});
  EXPECT_THAT(valuesOf<float>(gemm(context(), {a}, {b}, denseTensor<float>({1, 2}, {100, 200}))),
              ::testing::ElementsAre(113, 216));
}

TEST_P(Gemm, IsRightPastOneTileAndForEmptyOperands) {
  for (const auto& [m, k, n] : {std::array{67, 35, 261}, {1, 70, 1}, {3, 0, 2}, {0, 3, 2}}) {
    const Elements a = randomElements({m, k}, 0.5, 1), b = randomElements({k, n}, 1, 2);
    const Elements c = randomElements({m, n}, 1, 3), expected = multiplyAdd(1, a, b, 2, c);
    const Tensor left = tensorOf(a, F32), right = tensorOf(b, F32), out = tensorOf(c, F32);
    for (const KernelChoice kernels : kBothKernels) {
      context().options().kernels = kernels;
      EXPECT_EQ(elementsOf(gemm(context(), {left}, {right}, out, {.beta = 2})), expected);
    }
  }
}

TEST_P(Gemm, NeverReadsTheOutputWhenBetaIsZero) {
  const Tensor ones = denseTensor({2, 2}, std::vector<float>(4, 1));
  for (const KernelChoice kernels : kBothKernels) {
    context().options().kernels = kernels;
    const Tensor product =
        gemm(context(), {ones}, {ones}, denseTensor({2, 2}, std::vector<float>(4, NAN)),
             {.readsOutput = false});
    EXPECT_THAT(valuesOf<float>(product), Each(2));
  }
}

TEST_P(Gemm, KeepsAllTheBitsOfSinglePrecision) {
  constexpr int kSize = 128;
  std::vector<float> identity(kSize * kSize);
  for (int i = 0; i < kSize; ++i)
    identity[i * (kSize + 1)] = 1;
  const Tensor a = denseTensor({kSize, kSize}, identity);
  const Tensor b = denseTensor({kSize, kSize}, std::vector<float>(kSize * kSize, 1 + 0x1p-12F));
  EXPECT_THAT(valuesOf<float>(gemm(context(), {a}, {b}, zeros(context(), F32, b.shape()))),
              Each(1 + 0x1p-12F));
}

TEST_P(Gemm, SumsHalfPrecisionInSingle) {
  constexpr int kDepth = 196608;
  const Tensor a = denseTensor({1, kDepth}, std::vector(kDepth, Half(0.0625F)));
  const Tensor b = denseTensor({kDepth, 1}, std::vector(kDepth, Half(1)));
  EXPECT_EQ(elementsOf(gemm(context(), {a}, {b}, zeros(context(), F16, {1, 1}))).items[0], 12288.0);
}

TEST_P(Gemm, NamesBothOperandsOfAMismatch) {
  const Tensor a = zeros(context(), F32, {2, 3});
  EXPECT_THAT([&] { gemm(context(), {a}, {a}, a); },
              failsWith("gemm: cannot multiply 2x3xf32 by 2x3xf32"));
}

TEST(Libraries, EachSaysWhereItIsOrWhyNot) {
  const std::vector<LibraryStatus> libraries = surveyLibraries();
  EXPECT_EQ(libraries.at(0).name, "BLAS");
  for (const LibraryStatus& library : libraries)
    EXPECT_THAT(library.detail, ::testing::HasSubstr(library.found ? ".so" : "; ")) << library.name;
}

}  // namespace
}  // namespace spargo::testing
