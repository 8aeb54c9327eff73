#include <array>

#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/assemble.h"
#include "testing/device_test.h"
#include "testing/format_samples.h"

namespace spargo::testing {
namespace {

using enum ElementType;
using ::testing::Each;
using ::testing::ElementsAre;

SPARGO_DEVICE_SUITE(Spmm24);

Elements weights(std::int64_t rows, std::int64_t columns, unsigned seed) {
  return twoOfEachFour(randomElements({rows, columns}, 0.9, seed), seed);
}

Elements productOf(const Elements& a, const Elements& b) {
  return multiplyAdd(1, a, b, 0, randomElements({a.shape[0], b.shape[1]}, 0, 0));
}

/// a b, in a's type.
Tensor multiply(Context& context, Factor a, Factor b, Pruning pruning = Pruning::None) {
  return spmm24(context, a, b, Tensor(a.tensor.type(), Shape{a.rows(), b.columns()}), pruning,
                {.readsOutput = false});
}

TEST_P(Spmm24, IsRightForOddShapesOnFirstAndLaterCalls) {
  for (const auto& [m, k, n] :
       {std::array{17, 20, 3}, {16, 16, 16}, {64, 128, 48}, {1, 7, 1}, {3, 0, 2}, {0, 4, 2}}) {
    const Elements a = weights(m, k, 1), b = randomElements({k, n}, 1, 2);
    const Elements c = randomElements({m, n}, 1, 3), expected = multiplyAdd(-1, a, b, 2, c);
    for (const ElementType type : {F16, BF16, I8}) {
      const Tensor left = tensorOf(a, type), right = tensorOf(b, type), out = tensorOf(c, type);
      for (int call = 0; call < 3; ++call) {
        EXPECT_EQ(elementsOf(spmm24(context(), {left}, {right}, out, Pruning::None, {-1, 2})),
                  roundedTo(type, expected))
            << type << " " << describe(left) << ", call " << call;
      }
    }
  }
}

TEST_P(Spmm24, IsRightAfterTheSearchThatLargeWeightsGet) {
  if (!onGpu())
    GTEST_SKIP() << "only a GPU has algorithms to search";
  const Elements a = weights(1024, 1024, 1), b = randomElements({1024, 5}, 1, 2);
  const Elements expected = productOf(a, b);
  for (const auto& [type, output] : {std::pair(F16, F16), {BF16, BF16}, {I8, I32}}) {
    const Tensor left = tensorOf(a, type);
    for (const bool transposed : {false, true}) {
      const Tensor right = tensorOf(transposed ? b.transposed() : b, type);
      EXPECT_EQ(
          elementsOf(spmm24(context(), {left}, {right, transposed}, Tensor(output, Shape{1024, 5}),
                            Pruning::None, {.readsOutput = false, .repeated = true})),
          roundedTo(output, expected))
          << type << ", transposed " << transposed;
    }
  }
}

TEST_P(Spmm24, PrunesToTheTwoLargestMagnitudesAndLeavesItsOperandAlone) {
  const Elements dense{{1, 7}, {1, -4, 3, 2, 5, 5, 5}};
  const Tensor a = tensorOf(dense, F16);
  const Tensor b = tensorOf({{7, 1}, {1, 2, 4, 8, 16, 32, 64}}, F16);
  for (const Pruning pruning : {Pruning::Prune, Pruning::PruneAndCheck})
    EXPECT_THAT(elementsOf(multiply(context(), {a}, {b}, pruning)).items, ElementsAre(244.0));
  EXPECT_EQ(elementsOf(a), dense);
}

TEST_P(Spmm24, RefusesThreeNonzerosInAGroupUnlessItPrunes) {
  Elements crowded = weights(5, 12, 4);
  crowded.at(3, 8) = crowded.at(3, 9) = crowded.at(3, 11) = 1;
  const Tensor a = tensorOf(crowded, F16), b = zeros(context(), F16, {12, 2});
  multiply(context(), {a}, {b}, Pruning::Prune);
  EXPECT_THAT([&] { multiply(context(), {a}, {b}); },
              failsWith("not 2:4: the group of 4 that starts at (3, 8) has more than 2 nonzeros"));
}

TEST_P(Spmm24, ChainsTwoLayersWithATransposeBetween) {
  const Elements first = weights(17, 20, 5), second = weights(9, 8, 6);
  const Elements x = randomElements({20, 8}, 1, 7);
  const Tensor w1 = tensorOf(first, F16, Format::twoOfFour()), w2 = tensorOf(second, F16);
  const Tensor input = tensorOf(x, F16), hidden = multiply(context(), {w1}, {input});
  EXPECT_EQ(elementsOf(multiply(context(), {w2}, {hidden, true})),
            productOf(second, productOf(first, x).transposed()));
}

TEST_P(Spmm24, MultipliesByTheTransposeOfStoredWeights) {
  const Elements a = weights(12, 8, 8), b = randomElements({12, 5}, 1, 9);
  const Tensor left = tensorOf(a, F16, Format::twoOfFour()), right = tensorOf(b, F16);
  EXPECT_EQ(elementsOf(multiply(context(), {left, true}, {right})), productOf(a.transposed(), b));
}

TEST_P(Spmm24, PreparesWeightsOnceAndAgainWhenTheyChange) {
  Tensor a = tensorOf(weights(32, 32, 10), F16);
  const Elements b = randomElements({32, 16}, 1, 11);
  const Tensor right = tensorOf(b, F16);
  const auto launchesOfACall = [&] {
    const std::int64_t before = context().stats().launches;
    EXPECT_EQ(elementsOf(multiply(context(), {a}, {right})), productOf(elementsOf(a), b));
    return context().stats().launches - before;
  };
  const std::int64_t first = launchesOfACall();
  EXPECT_LT(launchesOfACall(), first);
  for (Half& value : a.ownValues(context(), Access::Update).write<Half>(Access::Update))
    value = Half(-static_cast<float>(value));
  EXPECT_EQ(launchesOfACall(), first);
}

TEST_P(Spmm24, IgnoresInfAtAnAbsentEntryAndNanInAnUnreadOutput) {
  Elements a = randomElements({16, 32}, 0, 0), b = randomElements({32, 16}, 0, 0);
  for (int i = 0; i < 16; ++i) {
    a.at(i, 1) = a.at(i, 2) = b.at(1, i) = 1;
    b.at(0, i) = INFINITY;
  }
  const Tensor left = tensorOf(a, F16), right = tensorOf(b, F16);
  const Tensor product =
      spmm24(context(), {left}, {right}, denseTensor({16, 16}, std::vector(256, Half(NAN))),
             Pruning::None, {.readsOutput = false});
  EXPECT_THAT(elementsOf(product).items, Each(1.0));
}

TEST_P(Spmm24, IgnoresInfBesideAGroupsOnlyNonzeroAndInAnEmptyGroup) {
  Elements a = randomElements({16, 32}, 0, 0), b = randomElements({32, 16}, 0, 0);
  for (int i = 0; i < 16; ++i) {
    a.at(i, 1) = b.at(1, i) = 2;
    for (const int unused : {0, 2, 3, 4, 5, 6, 7})
      b.at(unused, i) = INFINITY;
  }
  const Tensor left = tensorOf(a, F16), right = tensorOf(b, F16);
  const Tensor product = spmm24(context(), {left}, {right},
                                denseTensor({16, 16}, std::vector(256, Half(1))), Pruning::None);
  EXPECT_THAT(elementsOf(product).items, Each(5.0));
}

TEST_P(Spmm24, KeepsInfAtAStoredEntryInEveryLayoutOfADenseProduct) {
  const Tensor a = denseTensor<float>({2, 4}, {0, 2, 3, 0, 1, 0, 0, -1});
  const Tensor b = denseTensor<float>({4, 3}, {INFINITY, 1, 1, 1, 1, 1, 1, 1, -INFINITY, 1, 2, 1});
  const Tensor flipped =
      denseTensor<float>({3, 4}, {INFINITY, 1, 1, 1, 1, 1, 1, 2, 1, 1, -INFINITY, 1});
  const std::vector<float> before = {1, 2, 3, 4, 5, 6};
  EXPECT_THAT(valuesOf<float>(spmm24(context(), {a}, {b}, denseTensor({2, 3}, before),
                                     Pruning::None, {.alpha = 2, .beta = 10})),
              ::testing::ElementsAre(20, 30, -INFINITY, INFINITY, 48, 60));
  EXPECT_THAT(valuesOf<float>(spmm24(context(), {a}, {flipped, true}, denseTensor({3, 2}, before),
                                     Pruning::None, {.transposedOut = true})),
              ::testing::ElementsAre(6, INFINITY, 8, 3, -INFINITY, 6));
}

TEST_P(Spmm24, SumsIntegersExactlyPastWhatAFloatHolds) {
  constexpr int kDepth = 8192;
  std::vector<std::int8_t> row(kDepth);
  for (int j = 0; j < kDepth; j += 2)
    row[j] = 127;
  row[0] = 126;
  const Tensor a = denseTensor({1, kDepth}, row);
  const Tensor b = denseTensor({kDepth, 1}, std::vector<std::int8_t>(kDepth, 127));
  const Tensor sum =
      spmm24(context(), {a}, {b}, denseTensor<std::int32_t>({1, 1}, {1 << 30}), Pruning::None);
  EXPECT_THAT(valuesOf<std::int32_t>(sum), ElementsAre((1 << 30) + 127 * (127 * kDepth / 2 - 1)));
}

TEST_P(Spmm24, TakesArraysAlignedToTheirElementAlone) {
  const auto shifted = [&](const Elements& elements) {
    const Tensor aligned = tensorOf(elements, F16);
    const std::size_t bytes = aligned.values()->bytes();
    const auto memory = std::make_shared<DeviceMemory>(context().allocate(bytes + 2));
    const DevicePtr start = memory->get().offsetBy(2);
    context().queue().copy(start, aligned.values()->device(context(), Access::Read), bytes);
    return Tensor(F16, elements.shape, Buffer::overDevice(context(), start, bytes, memory));
  };
  const Elements a = weights(16, 32, 12), b = randomElements({32, 8}, 1, 13);
  const Elements c = randomElements({16, 8}, 1, 14);
  const Tensor left = shifted(a), right = shifted(b);
  EXPECT_EQ(elementsOf(spmm24(context(), {left}, {right}, shifted(c), Pruning::None)),
            multiplyAdd(1, a, b, 1, c));
}

TEST_P(Spmm24, LeavesFreeMemoryWhereItWasAfterAThousandProducts) {
  const Tensor model = tensorOf(weights(33, 64, 15), F16), b = zeros(context(), F16, {64, 5});
  const auto memoryAfter = [&](int products) {
    for (int product = 0; product < products; ++product) {
      const Tensor fresh(F16, model.shape(), model.values()->clone(context()));
      spmm24(context(), {product % 2 == 0 ? fresh : model}, {b}, zeros(context(), F16, {33, 5}),
             Pruning::PruneAndCheck, {.repeated = true});
    }
    context().queue().synchronize();
    return std::pair(context().stats().liveDeviceBytes.load(), context().device().availableBytes());
  };
  const auto afterFirst = memoryAfter(2);
  EXPECT_EQ(memoryAfter(1000), afterFirst);
}

}  // namespace
}  // namespace spargo::testing
