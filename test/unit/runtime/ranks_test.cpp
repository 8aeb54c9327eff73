// One rank that talks to itself. test/python/test_distributed.py runs several.
#include <numeric>

#include "runtime/distributed/collectives.h"
#include "runtime/distributed/ranks.h"
#include "testing/device_test.h"

namespace spargo::testing {
namespace {

SPARGO_DEVICE_SUITE(OneRank);

std::shared_ptr<Ranks> alone() {
  const auto start = [](void*, const SpargoMessage*, int, const SpargoMessage*, int) {
    return "there is no other rank";
  };
  return std::make_shared<Ranks>(
      SpargoTransport{0, 1, nullptr, start, [](void*) { return "there is no other rank"; }});
}

TEST_P(OneRank, ExchangesWithItselfAndAddsUpWithAndWithoutALink) {
  for (const bool connects : {false, true}) {
    Ranks& ranks = *(context().options().ranks = alone());
    if (connects)
      ranks.connect(context());
    if (connects && onGpu() && ranks.link() == nullptr)
      GTEST_SKIP() << "needs NCCL";
    for (const std::size_t count : {5, 400'000}) {
      std::vector<double> numbers(count);
      std::iota(numbers.begin(), numbers.end(), 1);
      const Tensor from = denseTensor({std::ssize(numbers)}, numbers),
                   to(from.type(), Shape{std::ssize(numbers) - 2});
      const std::size_t bytes = to.values()->bytes();
      ranks.start(context(), from.values(), std::array{Portion{0, 16, bytes}}, to.values(),
                  std::array{Portion{0, 0, bytes}});
      ranks.finish(context());
      EXPECT_EQ(valuesOf<double>(to), std::vector(numbers.begin() + 2, numbers.end()));
      const auto totals = allReduce(context(), {from, denseTensor<std::int32_t>({}, {7})},
                                    {Fold::Add, Fold::Add}, {0, 0});
      EXPECT_EQ(valuesOf<double>(totals[0]), numbers);
      EXPECT_THAT(valuesOf<std::int32_t>(totals[1]), ::testing::ElementsAre(7));
    }
    EXPECT_EQ(ranks.traffic.usesNccl, connects && onGpu());
  }
}

TEST_P(OneRank, NamesAMissingJoinAndATransportsFault) {
  EXPECT_THAT([&] { extentOf(context(), {}); }, failsWith("has joined no ranks"));
  const std::byte byte{};
  EXPECT_THAT([&] { alone()->exchange(&byte, std::array{Portion{1, 0, 1}}, nullptr, {}); },
              failsWith("there is no other rank"));
}

}  // namespace
}  // namespace spargo::testing
