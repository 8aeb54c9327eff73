// Reaches every kernel that the planner can choose, with matrices large enough to be planned, and
// compares it with the CPU. Values are small whole numbers, so the two must agree exactly.
#include <cmath>
#include <cstring>

#include "bench/generators/generators.h"
#include "runtime/cuda/products/features.h"
#include "runtime/kernels/trial_log.h"
#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/csr_view.h"
#include "testing/device_test.h"

namespace spargo::testing {
namespace {

using bench::randomBits;
using enum ElementType;
using Columns = std::vector<std::int32_t>;

enum class Product { Spmv, TransposedSpmv, Spmm, Sddmm, SddmmTimesMask };

struct Case {
  Product product;
  ElementType type = F32;
  std::int64_t width = 1;
  bool columnMajor = false;
  double bias = 5;
  bool scaled = false;
  double alpha = 2;
  bool scalesB = true;

  bool isSddmm() const { return product == Product::Sddmm || product == Product::SddmmTimesMask; }
};

constexpr std::string_view kAny = "any";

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
    const ElementType otherType = with.isSddmm() ? with.type : sumType(with.type);
    const Tensor other(otherType, shape, numbers(size * with.width, otherType, 2));
    return [=](Context& on, Tensor sparse, std::string_view* kernel, bool repeated = false) {
      ProductSpec options{
          .alpha = with.alpha, .beta = -1, .repeated = repeated, .kernelUsed = kernel};
      if (with.scaled) {
        options.scaleA = -2;
        if (with.scalesB)
          options.scaleB = 3;
      }
      options.bias = with.isSddmm() ? 0 : with.bias;
      if (isSpmv)
        return spmv(on, {sparse, with.product != Product::Spmv}, {right}, other, options);
      if (with.isSddmm())
        return sddmm(on, {other, with.columnMajor}, {right, !with.columnMajor}, std::move(sparse),
                     with.product == Product::Sddmm ? Sampling::Add : Sampling::Scale, options);
      options.transposedOut = with.columnMajor;
      return spmm(on, {sparse}, {right, with.columnMajor}, other, options);
    };
  }

  Tensor withValues(const PatternRef& pattern, const Case& with, int seed = 3) {
    const ElementType type = with.isSddmm() ? sumType(with.type) : with.type;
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

  /// Runs the product once for each of the kernels that must run in turn. After the first time,
  /// it is known to come back.
  void expectKernels(const Tensor& sparse, const Case& with,
                     std::initializer_list<std::string_view> kernels) {
    SCOPED_TRACE(concat("product ", static_cast<int>(with.product), ", ", with.type, ", width ",
                        with.width, with.columnMajor ? ", column-major" : ""));
    const auto run = prepare(with, sparse.size(0));
    const Tensor expected = run(cpu_, sparse, nullptr);
    for (const std::string_view& wanted : kernels) {
      std::string_view kernel;
      const Tensor actual = run(context(), sparse, &kernel, &wanted != kernels.begin());
      EXPECT_TRUE(wanted == kAny || kernel == wanted) << kernel << " ran in place of " << wanted;
      const auto count = actual.type() == F64 ? countDifferences<double> : countDifferences<float>;
      EXPECT_EQ(count(actual, expected), 0) << kernel;
    }
  }

  void expectKernels(const PatternRef& pattern, const Case& with,
                     std::initializer_list<std::string_view> kernels) {
    expectKernels(withValues(pattern, with), with, kernels);
  }

  /// A copy of the pattern that has no plans yet, and whose planner takes this candidate alone.
  PatternRef only(std::string_view candidate, const PatternRef& pattern) {
    auto fresh = std::make_shared<Pattern>(pattern->shape(), pattern->format(), pattern->levels(),
                                           pattern->entries());
    fresh->plans(context()).put(std::make_shared<TrialLog>(TrialLog{candidate}));
    return fresh;
  }

  /// Checks a candidate in every type, and with scales if it takes them.
  void expectCandidate(std::string_view candidate, const PatternRef& pattern, Case with) {
    for (const ElementType type : {F32, F64, F16, BF16}) {
      with.type = type;
      with.scalesB = candidate != "groups";
      for (const bool scaled : {false, true}) {
        with.scaled = scaled;
        if (!scaled || candidate != "groups" || !with.isSddmm())
          expectKernels(only(candidate, pattern), with, {kAny, candidate});
      }
    }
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

TEST_P(PlannedProducts, EachFormOfSpmvIsRight) {
  const PatternRef far = scattered(200'001, 8), narrow = scattered(20'001, 80);
  for (const PatternRef& pattern : {stencil(), band()})
    expectCandidate("slices", pattern, {Product::Spmv});
  for (const PatternRef& pattern : {band(), far, narrow})
    expectCandidate("strands", pattern, {Product::Spmv});
  expectCandidate("clustered strands", scattered(2 * manyRows(), 20), {Product::Spmv});
  expectCandidate("panels", far, {Product::Spmv});
}

TEST_P(PlannedProducts, EachWalkOfSpmmAndSddmmIsRight) {
  const PatternRef pattern = scattered(60'001, 20);
  for (const Product product : {Product::Spmm, Product::SddmmTimesMask}) {
    for (const char* walk : {"pieces", "clustered pieces in passes"})
      expectCandidate(walk, pattern, {.product = product, .width = 136});
    expectKernels(only("clustered pieces", pattern), {product, F32, 20},
                  {"pieces", "clustered pieces"});
    expectKernels(only("clustered pieces", pattern), {product, F32, 7},
                  {"strided pieces", "clustered pieces"});
  }
}

TEST_P(PlannedProducts, TheThirdUseIsPlanned) {
  const PatternRef pattern = only("groups", stencil());
  for (const char* kernel : {"pieces", "pieces", "groups"})
    expectKernels(pattern, {Product::Spmm, F32, 32}, {kernel});
}

TEST_P(PlannedProducts, TrialsLeaveTheResultAlone) {
  for (const PatternRef& pattern : {band(), scattered(60'001, 20)})
    for (const Case& with :
         {Case{Product::Spmv}, {Product::Spmm, F32, 40}, {Product::Sddmm, F32, 40}})
      expectKernels(pattern, with, {kAny, kAny, kAny});
}

TEST_P(PlannedProducts, AMaskThatIsOverwrittenSurvivesTrialsAndPasses) {
  const PatternRef pattern = stencil();
  const Case with{Product::SddmmTimesMask, F32, 260};
  const auto run = prepare(with, pattern->shape()[0]);
  Context cpu(openDevice("cpu"));
  const Tensor expected = run(cpu, withValues(pattern, with), nullptr);
  for (int call = 0; call < 3; ++call)
    EXPECT_EQ(countDifferences<float>(run(context(), withValues(pattern, with), nullptr), expected),
              0);
}

TEST_P(PlannedProducts, ClustersOfARectangularMatrixListEachRowOnce) {
  const PatternRef pattern = only("clustered pieces", bench::generate("lp-60k-300k"));
  const Tensor a = withValues(pattern, {Product::Spmm});
  const Tensor b(F32, Shape{300'000, 8}, numbers(300'000 * 8, F32, 1));
  const Tensor c(F32, Shape{60'000, 8}, numbers(60'000 * 8, F32, 2));
  std::string_view kernel;
  const Tensor actual = spmm(context(), {a}, {b}, c, {.repeated = true, .kernelUsed = &kernel});
  EXPECT_EQ(kernel, "clustered pieces");
  Context cpu(openDevice("cpu"));
  EXPECT_EQ(countDifferences<float>(actual, spmm(cpu, {a}, {b}, c)), 0);
}

TEST_P(PlannedProducts, ATransposeThatComesBackGetsItsOwnPlan) {
  const PatternRef pattern = stencil();
  csrView(context(), pattern, /*transposed=*/true)
      .pattern->plans(context())
      .put(std::make_shared<TrialLog>(TrialLog{"slices"}));
  expectKernels(pattern, {.product = Product::TransposedSpmv, .type = F64, .scaled = true},
                {"scatter", "slices"});
}

TEST_P(PlannedProducts, EachSpmvFormGivesTheFollowingDotProduct) {
  const PatternRef far = scattered(200'001, 8);
  for (const PatternRef& pattern : {only("slices", stencil()), only("panels", far),
                                    only("strands", far), only("cusparse", far)}) {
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
  const PatternRef pattern = only("slices", stencil());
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
  const Tensor sparse = withValues(only("slices", stencil()), with);
  expectKernels(sparse, with, {"tiles", "slices"});
  const std::size_t planBytes = sparse.values()->bytes();
  context().options().memoryLimit = context().stats().liveDeviceBytes + planBytes / 2;
  EXPECT_NO_THROW(context().allocate(planBytes));
  expectKernels(sparse, with, {"tiles", kAny});
}

TEST_P(PlannedProducts, RowsThatShareColumnsGetGroups) {
  for (const Product product : {Product::Spmm, Product::Sddmm, Product::SddmmTimesMask}) {
    const PatternRef pattern = product == Product::Spmm ? stencil() : band();
    expectCandidate("groups", pattern, {.product = product, .width = 72});
    for (const Case& with : {Case{product, F32, 32}, {product, F32, 33}, {product, F16, 21, true}})
      expectKernels(only("groups", pattern), with, {"pieces", "groups"});
  }
}

TEST_P(PlannedProducts, NarrowTypesRunOnTensorCores) {
  for (const PatternRef& pattern : {stencil(), band()})
    for (const Case& with :
         {Case{Product::Spmm, F16, 136},
          {Product::Spmm, BF16, 72},
          {Product::Spmm, BF16, 24},
          {.product = Product::Spmm, .type = F16, .width = 64, .scaled = true, .scalesB = false}})
      expectKernels(only("tensor cores", pattern), with, {"pieces", "tensor cores"});
}

TEST_P(PlannedProducts, ADeepSddmmAddsUpPasses) {
  expectKernels(only("groups", stencil()), {Product::Sddmm, F32, 301}, {"pieces", "groups"});
  expectKernels(only("pieces", scattered(60'001, 20)), {Product::Sddmm, F64, 150},
                {"pieces", "pieces"});
}

TEST_P(PlannedProducts, NarrowRowsAreGatheredAbreast) {
  const PatternRef pattern = only("pieces", scattered(60'001, 20));
  for (const ElementType type : {F32, F64}) {
    for (const std::int64_t width : {3, 7})
      expectKernels(pattern, {Product::Spmm, type, width}, {"strided pieces"});
    for (const std::int64_t width : {4, 8, 16})
      expectKernels(pattern, {Product::Spmm, type, width}, {"pieces"});
  }
}

TEST_P(PlannedProducts, ColumnMajorOperandsAreNotCopiedWhereThatLoses) {
  const PatternRef pattern = only("slices", bench::generate("grid2d-5pt-601"));
  const auto columnMajor = [](std::int64_t width) {
    return Case{.product = Product::Spmm, .width = width, .columnMajor = true, .bias = 0};
  };
  expectKernels(pattern, columnMajor(3), {"pieces", "slices"});
  expectKernels(pattern, columnMajor(9), {"columns"});
  for (const ElementType type : kTunedTypes)
    expectKernels(pattern, {Product::Spmm, type, 17, true}, {"columns"});
}

TEST_P(PlannedProducts, TheVendorIsACandidateForWhatItCanDo) {
  for (const Case& scaledSum :
       {Case{Product::Spmv}, {Product::Spmm, F32, 32}, {Product::Sddmm, F32, 32}}) {
    Case with = scaledSum;
    with.alpha = 1;
    context().options().kernels = KernelChoice::Auto;
    const PatternRef pattern = only("cusparse", stencil());
    const std::string_view general = with.product == Product::Spmv ? "tiles" : "pieces";
    expectKernels(pattern, with, {general, "cusparse"});
    expectKernels(pattern, scaledSum, {general});
    expectKernels(pattern,
                  {.product = with.product, .width = with.width, .scaled = true, .alpha = 1},
                  {general});
    context().options().kernels = KernelChoice::Native;
    expectKernels(pattern, with, {general});
  }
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

TEST_P(PlannedProducts, AnOperandLargerThanTheCacheIsGatheredInRanges) {
  const PatternRef pattern = scattered(cuda::cardOf(context()).cacheBytes / 128, 20);
  for (const Product product : {Product::Spmm, Product::Sddmm})
    expectKernels(only("ranges", pattern),
                  {.product = product, .width = 64, .scaled = true, .alpha = 1},
                  {"pieces", "ranges"});
}

}  // namespace
}  // namespace spargo::testing
