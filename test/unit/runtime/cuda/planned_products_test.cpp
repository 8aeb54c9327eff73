// Reaches every kernel that the planner can choose, with matrices large enough to be planned, and
// compares it with the CPU. Values are small whole numbers, so the two must agree exactly.
#include <cmath>
#include <cstring>

#include "bench/generators.h"
#include "runtime/cuda/products/features.h"
#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/convert.h"
#include "testing/device_test.h"

namespace spargo::testing {
namespace {

using bench::randomBits;
using enum ElementType;
using Columns = std::vector<std::int32_t>;

enum class Product { Spmv, TransposedSpmv, Spmm, Sddmm };

struct Case {
  Product product;
  ElementType type = F32;
  std::int64_t width = 1;
  bool columnMajor = false;
  double bias = 5;
  bool scaled = false;
};

class PlannedProducts : public DeviceTest {
protected:
  /// Small whole numbers, with a prime period. If `spoilt`, a few are Inf and NaN.
  BufferRef numbers(std::int64_t count, ElementType type, int seed, bool spoilt = false) {
    std::vector<float> period(10007);
    for (std::size_t i = 0; i < period.size(); ++i)
      period[i] = static_cast<float>(randomBits(seed * period.size() + i) % 7) - 3;
    const BufferRef buffer = Buffer::create(count * sizeof(float));
    const std::span<float> values = buffer->write<float>();
    for (std::size_t first = 0; first < values.size(); first += period.size())
      std::memcpy(&values[first], period.data(),
                  std::min(period.size(), values.size() - first) * sizeof(float));
    if (spoilt) {
      values.front() = values[count / 3] = INFINITY;
      values.back() = values[count / 2] = NAN;
    }
    return castValues(cpu_, Tensor(F32, Shape{count}, buffer), type).values();
  }

  /// The product as a function of where it runs and of the sparse matrix.
  auto prepare(const Case& with, std::int64_t size) {
    const bool isSpmv = with.product == Product::Spmv || with.product == Product::TransposedSpmv;
    const Shape shape = isSpmv             ? Shape{size}
                        : with.columnMajor ? Shape{with.width, size}
                                           : Shape{size, with.width};
    const Tensor right(with.type, shape, numbers(size * with.width, with.type, 1, true));
    const ElementType otherType = with.product == Product::Sddmm ? with.type : sumType(with.type);
    const Tensor other(otherType, shape, numbers(size * with.width, otherType, 2));
    return [=](Context& on, const Tensor& sparse, std::string_view* kernel) {
      ProductSpec options{.alpha = 2, .beta = -1, .kernelUsed = kernel};
      if (with.scaled) {
        options.scaleA = -2;
        options.scaleB = 3;
      }
      options.bias = with.product == Product::Sddmm ? 0 : with.bias;
      if (isSpmv)
        return spmv(on, {sparse, with.product != Product::Spmv}, {right}, other, options);
      if (with.product == Product::Sddmm)
        return sddmm(on, {other, with.columnMajor}, {right, !with.columnMajor}, sparse,
                     Sampling::Add, options);
      options.transposedOut = with.columnMajor;
      return spmm(on, {sparse}, {right, with.columnMajor}, other, options);
    };
  }

  Tensor withValues(const PatternRef& pattern, const Case& with, int seed = 3) {
    const ElementType type = with.product == Product::Sddmm ? sumType(with.type) : with.type;
    return {type, pattern, numbers(pattern->entries(), type, seed)};
  }

  template <typename T>
  static std::int64_t countDifferences(const Tensor& actual, const Tensor& expected) {
    const T *got = actual.values()->read<T>().data(), *wanted = expected.values()->read<T>().data();
    std::int64_t differences = 0;
    for (std::int64_t i = 0, count = expected.valueCount(); i < count; ++i)
      differences +=
          got[i] != wanted[i] && !(__builtin_isnan(got[i]) && __builtin_isnan(wanted[i]));
    return differences;
  }

  /// Runs the product once for each of the kernels that must run in turn.
  void expectKernels(const Tensor& sparse, const Case& with,
                     std::initializer_list<std::string_view> kernels) {
    SCOPED_TRACE(concat("product ", static_cast<int>(with.product), ", ", with.type, ", width ",
                        with.width, with.columnMajor ? ", column-major" : ""));
    const auto run = prepare(with, sparse.size(0));
    const Tensor expected = run(cpu_, sparse, nullptr);
    for (const std::string_view wanted : kernels) {
      std::string_view kernel;
      const Tensor actual = run(context(), sparse, &kernel);
      EXPECT_EQ(kernel, wanted);
      const auto count = actual.type() == F64 ? countDifferences<double> : countDifferences<float>;
      EXPECT_EQ(count(actual, expected), 0) << kernel;
    }
  }

  void expectKernels(const PatternRef& pattern, const Case& with,
                     std::initializer_list<std::string_view> kernels) {
    expectKernels(withValues(pattern, with), with, kernels);
  }

  /// Enough rows for every planned form on this card; never a multiple of 4.
  std::int64_t manyRows() { return 1100 * cuda::cardOf(context()).multiprocessors + 1; }

  PatternRef stencil() {
    const auto side = static_cast<int>(std::cbrt(manyRows() / 2)) + 2;
    return bench::generate(concat("grid3d-27pt-", side | 1));
  }

  /// Up to 12 columns near the diagonal, in no repeated shape. The first rows also reach far off.
  PatternRef band() {
    const std::int64_t rows = manyRows();
    return bench::fromRows(rows, [&](std::int64_t row, Columns& columns) {
      for (int draw = 0; draw < 12 && row % 1000 != 999; ++draw)
        columns.push_back((row + randomBits(row * 12 + draw) % 24) % rows);
      if (row < 5000)
        columns.push_back(rows - 1 - row);
    });
  }

  /// Random columns in the first and the last eighth, and a few very long rows.
  PatternRef scattered(std::int64_t rows, int draws) {
    return bench::fromRows(rows, [&](std::int64_t row, Columns& columns) {
      const std::int64_t length = row % 50'000 == 7 ? rows / 4
                                  : row % 997 == 0  ? row % 3001
                                                    : draws;
      for (std::int64_t draw = 0; draw < length && row % 11 != 0; ++draw) {
        const std::int64_t offset = randomBits(row << 20 | draw) % (rows / 8);
        columns.push_back(draw % 2 == 0 ? offset : rows - 1 - offset);
      }
    });
  }

private:
  Context cpu_{openDevice("cpu")};
};

INSTANTIATE_TEST_SUITE_P(Devices, PlannedProducts, ::testing::Values("cuda"),
                         [](const auto& device) { return device.param; });

constexpr ElementType kTunedTypes[] = {F32, F64, F16, BF16};

TEST_P(PlannedProducts, RegularRowsGetSlices) {
  for (const PatternRef& pattern : {stencil(), band()})
    for (const ElementType type : kTunedTypes)
      expectKernels(pattern, {Product::Spmv, type}, {"tiles", "slices"});
}

TEST_P(PlannedProducts, ScatteredColumnsGetPanels) {
  const PatternRef pattern = scattered(200'001, 8);
  for (const ElementType type : kTunedTypes)
    expectKernels(pattern, {Product::Spmv, type}, {"tiles", "panels", "panels"});
}

TEST_P(PlannedProducts, ATransposeThatComesBackGetsItsOwnPlan) {
  expectKernels(stencil(), {Product::TransposedSpmv, F64}, {"scatter", "slices"});
}

TEST_P(PlannedProducts, EachSpmvFormGivesTheFollowingDotProduct) {
  for (const PatternRef& pattern : {stencil(), scattered(200'001, 8)}) {
    const Tensor a = withValues(pattern, {Product::Spmv, F64});
    const Tensor x(F64, Shape{a.size(0)}, numbers(a.size(0), F64, 1));
    const auto dotOn = [&](Context& on) {
      return valuesOf<double>(spmvDot(on, {a}, {x}, x, x).second);
    };
    Context cpu(openDevice("cpu"));
    for (int call = 0; call < 3; ++call)
      EXPECT_EQ(dotOn(context()), dotOn(cpu));
  }
}

TEST_P(PlannedProducts, NewValuesAreRepackedOnlyWhenTheyComeBack) {
  const PatternRef pattern = stencil();
  const Case with{Product::Spmv};
  expectKernels(withValues(pattern, with, 3), with, {"tiles", "slices"});
  expectKernels(withValues(pattern, with, 4), with, {"tiles"});
  expectKernels(withValues(pattern, with, 5), with, {"tiles", "slices"});
}

TEST_P(PlannedProducts, DeterministicCallsKeepTheFirstCallsKernel) {
  context().options().deterministic = true;
  const PatternRef pattern = stencil();
  expectKernels(pattern, {Product::TransposedSpmv}, {"tiles", "tiles"});
  expectKernels(pattern, {Product::Spmm, F32, 8}, {"pieces", "pieces"});
}

TEST_P(PlannedProducts, ARepackedCopyGivesWayUnderAMemoryLimit) {
  const Case with{Product::Spmv};
  const Tensor sparse = withValues(stencil(), with);
  expectKernels(sparse, with, {"tiles", "slices"});
  const std::size_t planBytes = sparse.values()->bytes();
  context().options().memoryLimit = context().stats().liveDeviceBytes + planBytes / 2;
  EXPECT_NO_THROW(context().allocate(planBytes));
  expectKernels(sparse, with, {"tiles", "tiles"});
}

TEST_P(PlannedProducts, RowsThatShareColumnsGetGroups) {
  for (const Product product : {Product::Spmm, Product::Sddmm}) {
    const PatternRef pattern = product == Product::Spmm ? stencil() : band();
    expectKernels(pattern, {product, F32, 32}, {"pieces", "groups"});
    for (const ElementType type : kTunedTypes)
      expectKernels(pattern, {product, type, 72}, {"groups"});
    expectKernels(pattern, {product, F32, 33}, {"groups"});
    expectKernels(pattern, {product, F16, 21, true}, {"groups"});
  }
}

TEST_P(PlannedProducts, ADeepSddmmAddsUpPasses) {
  expectKernels(stencil(), {Product::Sddmm, F32, 301}, {"pieces", "groups"});
  expectKernels(scattered(60'001, 20), {Product::Sddmm, F64, 150}, {"pieces", "pieces"});
}

TEST_P(PlannedProducts, NarrowRowsAreGatheredAbreast) {
  const PatternRef pattern = scattered(60'001, 20);
  for (const ElementType type : {F32, F64}) {
    for (const std::int64_t width : {3, 7})
      expectKernels(pattern, {Product::Spmm, type, width}, {"strided pieces"});
    for (const std::int64_t width : {4, 8, 16})
      expectKernels(pattern, {Product::Spmm, type, width}, {"pieces"});
  }
}

TEST_P(PlannedProducts, ColumnMajorOperandsAreNotCopiedWhereThatLoses) {
  const PatternRef pattern = bench::generate("grid2d-5pt-601");
  const auto columnMajor = [](std::int64_t width) {
    return Case{.product = Product::Spmm, .width = width, .columnMajor = true, .bias = 0};
  };
  expectKernels(pattern, columnMajor(3), {"pieces", "slices"});
  expectKernels(pattern, columnMajor(9), {"columns"});
  for (const ElementType type : kTunedTypes)
    expectKernels(pattern, {Product::Spmm, type, 17, true}, {"columns"});
}

TEST_P(PlannedProducts, AutoCallsTheVendorWhereItWins) {
  const PatternRef pattern = stencil();
  expectKernels(pattern, {Product::Sddmm, F32, 512}, {"pieces", "cusparse"});
  context().options().kernels = KernelChoice::Native;
  expectKernels(pattern, {Product::Sddmm, F32, 512}, {"groups"});
}

TEST_P(PlannedProducts, TheVendorKeepsInfAndNanToTheRowsThatMeetThem) {
  context().options().kernels = KernelChoice::Vendor;
  for (const PatternRef& pattern : {bench::generate("grid2d-5pt-601"), scattered(60'001, 20)}) {
    expectKernels(pattern, {Product::Spmv}, {"cusparse", "cusparse"});
    for (const Product product : {Product::Spmm, Product::Sddmm})
      for (const bool columnMajor : {false, true})
        for (const std::int64_t width : {9, 32})
          expectKernels(pattern, {product, F32, width, columnMajor}, {"cusparse"});
  }
}

TEST_P(PlannedProducts, LongRowsAreSharedAmongBlocks) {
  const PatternRef pattern = scattered(60'001, 20);
  for (const Product product : {Product::Spmm, Product::Sddmm})
    for (const ElementType type : kTunedTypes)
      expectKernels(pattern, {product, type, 72}, {"pieces", "pieces"});
}

TEST_P(PlannedProducts, AnOperandLargerThanTheCacheIsGatheredInRanges) {
  const PatternRef pattern = scattered(cuda::cardOf(context()).cacheBytes / 128, 20);
  expectKernels(pattern, {Product::Spmm, F32, 32}, {"pieces", "ranges"});
  expectKernels(pattern, {Product::Sddmm, F32, 32}, {"ranges"});
}

}  // namespace
}  // namespace spargo::testing
