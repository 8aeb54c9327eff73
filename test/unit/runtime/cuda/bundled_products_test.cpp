// SpGEMM on matrices with so many rows that each warp gets a long run of them, beside the CPU.
// Values are small whole numbers, so the two must agree exactly.
#include <algorithm>

#include "bench/generators/generators.h"
#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/assemble.h"
#include "testing/device_test.h"

namespace spargo::testing {
namespace {

using bench::randomBits;

class BundledProducts : public DeviceTest {
protected:
  static Tensor withValues(const PatternRef& pattern, int seed) {
    std::vector<double> values(pattern->entries());
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<double>((i * i + seed) % 7) - 3;
    return {ElementType::F64, pattern, Buffer::fromVector(std::move(values))};
  }

  /// Random rows, whose columns are spread evenly over `columns` in `distinct` places.
  static PatternRef random(std::int64_t rows, std::int64_t columns, std::int64_t distinct,
                           std::int64_t (*lengthOf)(std::uint64_t)) {
    const auto appendRow = [&](std::int64_t row, bench::Columns& drawn) {
      for (std::int64_t draw = lengthOf(randomBits(row)); draw > 0; --draw)
        drawn.push_back(columns - 1 -
                        randomBits(row << 20 | draw) % distinct * (columns / distinct));
    };
    return bench::fromRows(rows, appendRow, columns);
  }

  /// The first product finds the pattern, and the second, with new values, reuses it.
  void expectRight(const PatternRef& a, const PatternRef& b) {
    Context cpu(openDevice("cpu"));
    const auto multiply = [&](Context& on, const PatternRef& first, int seed) {
      const Shape shape{a->shape()[0], b->shape()[1]};
      return spgemm(on, {withValues(first, seed)}, {withValues(b, 2)},
                    zeros(on, ElementType::F64, shape, Format::csr()), {{.alpha = 2}});
    };
    const auto indices = [](const BufferRef& buffer) { return buffer->read<std::int32_t>(); };
    const Tensor expected[] = {multiply(cpu, a, 0), multiply(cpu, a, 1)};
    for (const bool deterministic : {false, true}) {
      context().options().deterministic = deterministic;
      const auto fresh =
          std::make_shared<Pattern>(a->shape(), a->format(), a->levels(), a->entries());
      for (const int seed : {0, 1}) {
        const Tensor actual = multiply(context(), fresh, seed);
        const LevelStorage& got = actual.pattern()->levels()[1];
        const LevelStorage& wanted = expected[seed].pattern()->levels()[1];
        EXPECT_TRUE(std::ranges::equal(indices(got.positions), indices(wanted.positions)));
        EXPECT_TRUE(std::ranges::equal(indices(got.coordinates), indices(wanted.coordinates)));
        EXPECT_TRUE(std::ranges::equal(actual.values()->read<double>(),
                                       expected[seed].values()->read<double>()));
      }
    }
  }

  /// Mostly empty or short rows, too many of which are too long for a thread.
  static std::int64_t ragged(std::uint64_t bits) {
    return bits % 5003 == 0 ? bits / 5003 % 400 : bits % 5 == 0 ? 9 : bits / 5 % 5 / 3;
  }
};

INSTANTIATE_TEST_SUITE_P(Devices, BundledProducts, ::testing::Values("cuda"),
                         [](const auto& device) { return device.param; });

TEST_P(BundledProducts, MixEmptyShortAndLongRows) {
  const auto lengthOf = [](std::uint64_t bits) -> std::int64_t {
    return bits % 1009 == 0 ? bits / 1009 % 900 : bits % 4;
  };
  expectRight(random(600'001, 5000, 5000, ragged), random(5000, 1 << 20, 4000, lengthOf));
}

TEST_P(BundledProducts, HoldOnlyAsManyRowsAsKeysCanNumber) {
  const auto lengthOf = [](std::uint64_t bits) -> std::int64_t { return bits % 4; };
  const PatternRef a = random(150'001, 5000, 5000, ragged);
  for (const std::int64_t columns : {1 << 29, INT32_MAX})
    expectRight(a, random(5000, columns, 9, lengthOf));
}

}  // namespace
}  // namespace spargo::testing
