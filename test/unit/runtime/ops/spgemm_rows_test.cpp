// A row on each side of every limit at which the CUDA kernels change their method. The CPU kernel
// runs them too, as they cross its own limits: packing, renumbering and sorting.
#include <algorithm>

#include "runtime/cpu/products/spgemm/short_row.h"
#include "runtime/cuda/products/spgemm/tiers.h"
#include "runtime/ops/products/csr_product.h"
#include "runtime/ops/products/products.h"
#include "testing/device_test.h"
#include "testing/sparse_reference.h"

namespace spargo::testing {
namespace {

using namespace reference;
using namespace cuda::spgemm;

SPARGO_DEVICE_SUITE(SpgemmRows);

/// A row of the product: `ways` rows of the second factor, with `products` entries in all, which
/// fall on `entries` columns spread evenly over `width`.
struct Row {
  std::int64_t ways, products, entries, width;
};

struct Factors {
  Matrix a, b;
};

/// Makes a quarter of the rows too long for a thread, with entries that bring no products.
void fillForBundles(Factors& factors, std::int64_t firstRow) {
  auto& [a, b] = factors;
  for (std::int64_t row = firstRow; row < firstRow + a.rows / 4; ++row)
    for (std::int64_t way = 0; way <= kTinyRowWays; ++way)
      a.entries.push_back({row, b.rows + way, 1});
  a.columns = b.rows += kTinyRowWays + 1;
}

Factors factorsOf(const std::vector<Row>& rows, std::int64_t rowCount, bool bundled = false) {
  constexpr std::int64_t kFirstColumn = 45;
  Factors factors{{rowCount, 0}, {}};
  auto& [a, b] = factors;
  for (std::int64_t index = 0; index < std::ssize(rows); ++index) {
    const Row& row = rows[index];
    const std::int64_t gaps = std::max<std::int64_t>(row.entries - 1, 1);
    for (std::int64_t way = 0, product = 0; way < row.ways; ++way, ++b.rows) {
      a.entries.push_back({2 * index + 1, b.rows, 1 + way % 3});
      for (; product < row.products * (way + 1) / row.ways; ++product)
        b.entries.push_back({b.rows, kFirstColumn + product % row.entries * (row.width - 1) / gaps,
                             1 + product % 5});
    }
    b.columns = std::max(b.columns, kFirstColumn + row.width + 3);
  }
  a.columns = b.rows;
  if (bundled)
    fillForBundles(factors, 2 * std::ssize(rows));
  return factors;
}

/// The product, and the product under a mask that has every other of its entries and some more.
/// Calls the kernels' own entry points, as spgemm would close the gaps between far columns first.
void expectRight(Context& context, const std::vector<Row>& rows, std::int64_t rowCount,
                 ElementType type = ElementType::F64, bool bundled = false) {
  const auto [a, b] = factorsOf(rows, rowCount, bundled);
  const Matrix product = sparseProduct(a, b);
  Matrix mask{a.rows, b.columns};
  for (std::size_t entry = 0; entry < product.entries.size(); ++entry)
    mask.entries.push_back({product.entries[entry].row,
                            product.entries[entry].column + static_cast<int>(entry % 2), 2});
  const Matrix masked = sparseMasked(product, mask);
  const Format format = Format::csr(b.columns > INT32_MAX ? 8 : 4);
  const Tensor second = toTensor(b, type, format), weights = toTensor(mask, type, format);

  const bool onGpu = context.device().kind() == DeviceKind::Cuda;
  for (int variant = 0; variant < (onGpu ? 2 : 1); ++variant) {
    context.options().deterministic = variant == 1;
    const Tensor first = toTensor(a, type, format);
    // A second product reuses the first one's pattern.
    for (int run = 0; run < (bundled ? 2 : 1); ++run)
      EXPECT_TRUE(stores(multiplyCsr(context, first, second, {}), product));
    EXPECT_TRUE(stores(multiplyCsrMasked(context, first, second, weights, 1), masked));
  }
}

/// Each row stands alone, as a product leaves out the tiers that none of its rows needs.
void expectRightOnBothSides(Context& context, std::int64_t limit, Row (*rowAt)(std::int64_t),
                            std::int64_t rowCount = 7) {
  for (const std::int64_t side : {limit, limit + 1}) {
    SCOPED_TRACE(concat("limit ", limit, ", row at ", side));
    expectRight(context, {rowAt(side)}, rowCount);
  }
}

constexpr std::int64_t kFar = 100'000'007;

TEST_P(SpgemmRows, CrossesTheLimitsOfAThread) {
  expectRightOnBothSides(
      context(), kTinyRowWays, [](auto n) { return Row{n, 30, 19, 90}; }, kManyRows);
  expectRightOnBothSides(
      context(), kTinyRowProducts, [](auto n) { return Row{5, n, n, 900}; }, kManyRows);
  expectRightOnBothSides(context(), 16, [](auto n) { return Row{3, 40, n, 50}; }, kManyRows);
}

TEST_P(SpgemmRows, CrossesTheLimitsOfBundlesAndSmallBlocks) {
  if (!onGpu())
    GTEST_SKIP() << "only a GPU has tiers";
  const auto expectBundled = [&](const std::vector<Row>& rows, ElementType type) {
    expectRight(context(), rows, kManyRows, type, true);
  };
  std::vector<Row> rows = {{12, 0, 1, 1}, {kWarpFactorEntries + 1, 0, 1, 1}, {9, 7000, 6500, kFar}};
  for (const std::int64_t side : {0, 1}) {
    for (const std::int64_t ways : {32, kWarpFactorEntries})
      rows.push_back({ways + side, 300, 19, 90});
    for (const std::int64_t products : {kLoneRowProducts, kSmallBlockProducts})
      rows.push_back({9, products + side, products + side, kFar});
    for (const std::int64_t entries : {64, 128, kBundleEntries, 512, kSmallBlockEntries})
      rows.push_back({9, entries + 70, entries + side, kFar});
  }
  using enum ElementType;
  for (const ElementType type : {I32, I64, F32, F64, C32, C64})
    expectBundled(rows, type);
  // Each of these alone decides which tiers run.
  for (const Row& row : {Row{9, 300, kBundleEntries, kFar},
                         {9, 300, kBundleEntries + 1, kFar},
                         {kWarpFactorEntries + 1, 300, 19, 90},
                         {9, 1100, kSmallBlockEntries + 1, kFar}})
    expectBundled({row}, F64);
}

TEST_P(SpgemmRows, TinyRowsThatLieFarApartAreBundled) {
  if (!onGpu())
    GTEST_SKIP() << "only a GPU has tiers";
  constexpr std::int64_t kRows = kManyRows + 3, kInner = kCachedEntries / 3 + 1,
                         kThird = kInner / 3;
  Matrix a{kRows, kInner}, b{kInner, 30};
  for (std::int64_t row = 0; row < kRows; ++row)
    for (std::int64_t way = 0; way < row % 4; ++way)
      a.entries.push_back({row, way * kThird + row * 977 % kThird, 1 + way});
  for (std::int64_t entry = 0; entry < 3 * kInner; ++entry)
    b.entries.push_back({entry / 3, entry % 3 * 10 + entry % 7, 1 + entry % 5});
  const auto csr = [](const Matrix& matrix) {
    return toTensor(matrix, ElementType::F32, Format::csr());
  };
  EXPECT_TRUE(
      stores(spgemm(context(), {csr(a)}, {csr(b)}, csr({kRows, b.columns})), sparseProduct(a, b)));
}

TEST_P(SpgemmRows, CrossesTheRowCountFromWhichThreadsTakeRows) {
  for (const std::int64_t rowCount : {kManyRows - 1, kManyRows})
    expectRight(context(), {{3, 9, 7, 20}, {9, 70, 33, 50}, {40, 3000, 900, 999}}, rowCount);
}

TEST_P(SpgemmRows, CrossesTheLimitsOfTheSortInRegisters) {
  expectRightOnBothSides(context(), 32, [](auto n) { return Row{5, n, 29, kFar}; });
  expectRightOnBothSides(context(), kSortedProducts, [](auto n) { return Row{7, n, 50, kFar}; });
  expectRightOnBothSides(context(), 32, [](auto n) { return Row{n, 20, 11, kFar}; });
}

TEST_P(SpgemmRows, CrossesTheLimitOfAShortRowOnTheCpu) {
  // The last entries of the second factor never make a short row, so another row follows.
  for (const std::int64_t products : {cpu::kShortRowProducts, cpu::kShortRowProducts + 1})
    for (const std::int64_t width : {std::int64_t{70}, kFar})
      expectRight(context(),
                  {{5, products, 37, width}, {1, products, products, width}, {2, 9, 9, 9}}, 7);
}

TEST_P(SpgemmRows, ARerunRepeatsTheBitsOfShortAndLongRows) {
  context().options().deterministic = true;
  const std::vector<Row> rows = {
      {9, 60, 7, 50}, {9, 60, 7, kFar}, {9, 300, 40, 9000}, {2, 9, 9, 9}};
  for (const bool bundled : {false, onGpu()}) {
    auto [a, b] = factorsOf(rows, bundled ? kManyRows : 9, bundled);
    for (Matrix* matrix : {&a, &b})
      for (Entry& entry : matrix->entries)
        entry.value /= 3.0 + (entry.row * 7 + entry.column) % 101;
    const Tensor first = toTensor(a, ElementType::F32, Format::csr());
    const Tensor second = toTensor(b, ElementType::F32, Format::csr());
    const Tensor product = multiplyCsr(context(), first, second, {.alpha = 0.3});
    const Tensor rerun = multiplyCsr(context(), first, second, {.alpha = 0.3});
    EXPECT_EQ(rerun.pattern(), product.pattern());
    EXPECT_EQ(valuesOf<std::uint32_t>(rerun), valuesOf<std::uint32_t>(product));
  }
}

TEST_P(SpgemmRows, CrossesTheLimitsOfAWarp) {
  const auto withProducts = [](std::int64_t n) { return Row{100, n, 150, 300}; };
  expectRightOnBothSides(context(), kWarpFactorEntries,
                         [](auto n) { return Row{n, 700, 90, 200}; });
  expectRightOnBothSides(context(), kWarpProductsAmongFewRows, withProducts);
  expectRightOnBothSides(context(), kWarpProductsAmongManyRows, withProducts, kManyRows);
  expectRightOnBothSides(context(), kHeaviestFactor * kWarpProductsAmongFewRows, withProducts);
}

TEST_P(SpgemmRows, CrossesFromBitmapToHashTable) {
  expectRightOnBothSides(context(), 32 * kWarpSetWords, [](auto n) { return Row{9, 600, 200, n}; });
  expectRightOnBothSides(context(), 32 * kBlockSetWords,
                         [](auto n) { return Row{300, 900, 700, n}; });
  expectRightOnBothSides(context(), 128, [](auto n) { return Row{9, 300, n, 20'000}; });
  expectRightOnBothSides(context(), 64 * 70, [](auto n) { return Row{9, 300, 70, n}; });
}

TEST_P(SpgemmRows, CrossesTheLimitsOfTheHashTables) {
  const auto scattered = [](std::int64_t n) { return Row{9, n + 70, n, kFar}; };
  const auto heavy = [](std::int64_t n) { return Row{300, n + 70, n, kFar}; };
  for (const std::int64_t sortedAtOnce : {32, 64, 128, 256})
    expectRightOnBothSides(context(), sortedAtOnce, scattered);
  expectRightOnBothSides(context(), (1 << 29) - 32, [](auto n) { return Row{9, 200, 100, n}; });
  expectRightOnBothSides(context(), kWarpSetWords / 2, scattered);
  expectRightOnBothSides(context(), kWarpSetWords / 4, [](auto n) { return Row{1, n, n, kFar}; });
  expectRightOnBothSides(context(), kBlockThreads, heavy);
  expectRightOnBothSides(context(), kBlockSetWords / 2, heavy);
}

TEST_P(SpgemmRows, CrossesTheLimitsOfRangesOfColumns) {
  expectRightOnBothSides(context(), 4 * 32 * kBlockSetWords,
                         [](auto n) { return Row{3, 3000, 2500, n}; });
  expectRightOnBothSides(context(), std::int64_t{1} << 36,
                         [](auto n) { return Row{3, 200, 90, n}; });
}

TEST_P(SpgemmRows, CrossesTheLimitOfStagedColumns) {
  expectRightOnBothSides(context(), 256, [](auto n) { return Row{3, 400, n, 1024}; });
}

TEST_P(SpgemmRows, CrossesTheLengthsOfSegments) {
  const auto withEntries = [](std::int64_t n) { return Row{5, n + 99, n, 3 * n}; };
  expectRightOnBothSides(context(), segmentEntries(kWarpSumBytes, 8, 4), withEntries);
  expectRightOnBothSides(context(), segmentEntries(kBlockSumBytes, 8, 4), withEntries);
}

TEST_P(SpgemmRows, CrossesFromCountingBitsToBinarySearch) {
  // A hundred sums leave the rest to a bitmap with 8 bytes for 32 columns.
  expectRightOnBothSides(context(), 4 * (kWarpSumBytes - 800),
                         [](auto n) { return Row{9, 300, 100, n}; });
  expectRightOnBothSides(context(), 4 * (kBlockSumBytes - 800),
                         [](auto n) { return Row{300, 900, 100, n}; });
}

TEST_P(SpgemmRows, RunsEveryTierInEveryTypeAndIndexWidth) {
  if (!onGpu())
    GTEST_SKIP() << "only a GPU has tiers";
  using enum ElementType;
  const std::vector<Row> rows = {{4, 50, 37, 99},
                                 {7, 60, 41, kFar},
                                 {40, 900, 130, 700},
                                 {9, 300, 99, kFar},
                                 {300, 7000, 6500, 9000}};
  for (const ElementType type : {I32, I64, F32, F64, C32, C64}) {
    for (const bool wide : {false, true}) {
      SCOPED_TRACE(concat(type, " wide ", wide));
      context().options().wideIndices = wide;
      expectRight(context(), rows, kManyRows + 5, type);
    }
  }
}

TEST_P(SpgemmRows, TakesARowOfTheSecondFactorInParts) {
  if (!onGpu())
    GTEST_SKIP() << "only a GPU takes rows in parts";
  for (const std::int64_t length : {1 << 20, (1 << 20) + 1}) {
    const Tensor b = toTensor(filled(1, length, 3), ElementType::F32, Format::csr());
    const Tensor a = toTensor(filled(1, 1, 2), ElementType::F32, Format::csr());
    const Matrix ends{1, length, {{0, 0, 6}, {0, length - 1, 6}}};
    const Tensor mask = toTensor(ends, ElementType::F32, Format::csr());
    EXPECT_TRUE(stores(maskedSpgemm(context(), {a}, {b}, mask), sparseMasked(ends, ends)));
    EXPECT_EQ(std::ranges::count(
                  valuesOf<float>(spgemm(context(), {a}, {b}, mask, {{.readsOutput = false}})), 6),
              length);
  }
}

}  // namespace
}  // namespace spargo::testing
