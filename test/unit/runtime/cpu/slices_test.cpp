// SpMV's plan on the CPU must give the very bits of a call without it.
#include <cmath>

#include "bench/generators/generators.h"
#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/convert.h"
#include "testing/device_test.h"

namespace spargo::testing {
namespace {

using enum ElementType;

class CpuSlices : public DeviceTest {
protected:
  /// If `spoilt`, the first number is Inf and the last NaN.
  Tensor fractions(ElementType type, std::int64_t count, int seed, bool spoilt = false) {
    std::vector<double> numbers(count);
    for (std::int64_t i = 0; i < count; ++i)
      numbers[i] = bench::randomFraction(seed * count + i) - 0.5;
    if (spoilt) {
      numbers.front() = INFINITY;
      numbers.back() = NAN;
    }
    return castValues(context(), {F64, Shape{count}, Buffer::fromVector(std::move(numbers))}, type);
  }

  Tensor withValues(const PatternRef& pattern, ElementType type, int seed = 1) {
    return {type, pattern, fractions(type, pattern->entries(), seed).values()};
  }

  /// Runs the product once for each item, which says whether it runs on slices.
  void expectSlices(const Tensor& a, std::initializer_list<bool> planned, ProductSpec spec = {}) {
    const Tensor x = fractions(a.type(), a.size(1), 2, true), y = fractions(a.type(), a.size(0), 3);
    KernelName kernel;
    spec.kernelUsed = &kernel;
    const auto bits = [&](const Tensor& matrix) {
      std::vector<double> sums =
          valuesOf<double>(castValues(context(), spmv(context(), {matrix}, {x}, y, spec), F64));
      std::ranges::replace_if(sums, [](double sum) { return std::isnan(sum); }, 99);
      return sums;
    };
    const Pattern& pattern = *a.pattern();
    const auto unplanned = bits({a.type(),
                                 std::make_shared<Pattern>(pattern.shape(), pattern.format(),
                                                           pattern.levels(), pattern.entries()),
                                 a.values()});
    for (const bool isPlanned : planned) {
      EXPECT_TRUE(bits(a) == unplanned);
      EXPECT_EQ(kernel == "slices", isPlanned);
    }
  }

  /// Empty, short and a few long rows, which reach the first and the last column.
  static PatternRef ragged(std::int64_t columns) {
    const auto appendRow = [&](std::int64_t row, bench::Columns& drawn) {
      for (std::int64_t draw = row % 301 == 0 ? row / 3 : row % 11; draw > 0; --draw)
        drawn.push_back(draw == 6 ? row % 2 * (columns - 1)
                                  : bench::randomBits(row << 20 | draw) % columns);
    };
    return bench::fromRows(2003, appendRow, columns);
  }
};

INSTANTIATE_TEST_SUITE_P(Devices, CpuSlices, ::testing::Values("cpu", "checked"),
                         [](const auto& device) { return device.param; });

TEST_P(CpuSlices, GiveTheBitsOfRowsInEachFormOfColumns) {
  for (const PatternRef& pattern :
       {bench::generate("grid2d-5pt-51"), ragged(65'536), ragged(65'537)})
    for (const ElementType type : {F32, F64}) {
      const Tensor a = withValues(pattern, type);
      expectSlices(a, {false, false, true}, {.alpha = 3, .readsOutput = false});
      expectSlices(a, {true}, {.alpha = 2, .beta = -0.5, .bias = 0.25, .relu = true});
      expectSlices(a, {false}, {.scaleA = 3});
    }
}

TEST_P(CpuSlices, CopyNewValuesOnlyWhenTheyComeBack) {
  const PatternRef pattern = ragged(900);
  const Tensor first = withValues(pattern, F64, 1);
  expectSlices(first, {false, false, true});
  expectSlices(withValues(pattern, F64, 2), {false});
  expectSlices(first, {true});
  expectSlices(withValues(pattern, F64, 3), {false, true});
}

TEST_P(CpuSlices, AreLeftOutWhereMemoryIsShort) {
  const Tensor a = withValues(ragged(900), F64);
  context().options().memoryLimit = context().stats().liveDeviceBytes + 4 * a.values()->bytes();
  expectSlices(a, {false, false, false});
}

}  // namespace
}  // namespace spargo::testing
