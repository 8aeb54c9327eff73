#include <algorithm>
#include <array>

#include "runtime/cpu/products/cpu_products.h"
#include "runtime/cpu/products/rows.h"

namespace spargo::cpu {
namespace {

template <typename T, typename Index>
struct SpmmRows {
  using Sum = SumOf<T>;

  CsrArrays<T, Index> a;
  const T* b;  ///< Row-major.
  Sum* c;
  std::int64_t width, cRowStride, cColumnStride;
  TypedSpec<Sum> spec;

  template <int kCount>
  [[gnu::always_inline]] static void add(std::array<Sum, kCount>& sums, T value,
                                         const T* gathered) {
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      sums[i] += widenedProduct(value, gathered[i]);
  }

  /// One pass over the row's entries, with the sums in registers: for `kTile` columns from `column`
  /// on, and for the row's last two groups of `kGroup` columns. The groups may overlap the tile and
  /// each other, so any remainder costs what a whole tile would.
  template <int kTile, int kGroup = 0>
  [[gnu::always_inline]] void runPass(std::int64_t row, std::int64_t column) const {
    const std::int64_t last = width - kGroup, beforeLast = std::max<std::int64_t>(last - kGroup, 0);
    std::array<Sum, kTile> tile{};
    std::array<Sum, kGroup> lower{}, upper{};
#pragma clang loop vectorize(disable) interleave(disable) unroll(disable)
    for (std::int64_t entry = a.positions[row]; entry < a.positions[row + 1]; ++entry) {
      a.prefetchGather(entry, b + column, width, kTile + 2 * kGroup);
      const T* gathered = b + a.coordinates[entry] * width;
      add<kTile>(tile, a.values[entry], gathered + column);
      add<kGroup>(lower, a.values[entry], gathered + beforeLast);
      add<kGroup>(upper, a.values[entry], gathered + last);
    }
    if constexpr (kTile > 0)
      store<kTile>(row, column, column, tile);
    if constexpr (kGroup > 0) {
      store<kGroup>(row, beforeLast, column + kTile, lower);
      store<kGroup>(row, last, std::max(column + kTile, beforeLast + kGroup), upper);
    }
  }

  /// Stores the sums of the columns from `first` on. Those before `firstNew` are done already.
  template <int kCount>
  [[gnu::always_inline]] void store(std::int64_t row, std::int64_t first, std::int64_t firstNew,
                                    const std::array<Sum, kCount>& sums) const {
    // A copy that is indexed at run time, so that `sums` need not leave its registers earlier.
    Sum scaled[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      scaled[i] = spec.alpha * sums[i];
    Sum* to = c + row * cRowStride + first * cColumnStride;
    const std::int64_t skipped = std::max<std::int64_t>(firstNew - first, 0);
    if (cColumnStride == 1 && !spec.readsOutput) {
      __builtin_memcpy(to, scaled, sizeof(scaled));
    } else if (spec.readsOutput) {
#pragma clang loop unroll(disable)
      for (std::int64_t i = skipped; i < kCount; ++i)
        to[i * cColumnStride] = scaled[i] + spec.beta * to[i * cColumnStride];
    } else {
#pragma clang loop vectorize(disable) unroll(disable)
      for (int i = 0; i < kCount; ++i)
        to[i * cColumnStride] = scaled[i];
    }
  }

  [[gnu::always_inline]] void runRow(std::int64_t row) const {
    constexpr int kGroup = 32 / sizeof(Sum), kLine = 2 * kGroup;
    std::int64_t column = 0;
    if constexpr (!kIsVectorized<T, Index>) {
      for (; column + kGroup <= width; column += kGroup)
        runPass<kGroup>(row, column);
      for (; column < width; ++column)
        runPass<1>(row, column);
    } else {
      for (; column + 4 * kLine <= width; column += 4 * kLine)
        runPass<4 * kLine>(row, column);
      const std::int64_t left = width - column;
      if (left > 3 * kLine)
        runPass<3 * kLine, kGroup>(row, column);
      else if (left > 2 * kLine)
        runPass<2 * kLine, kGroup>(row, column);
      else if (left > kLine)
        runPass<kLine, kGroup>(row, column);
      else if (width < kGroup / 2)
        runPass<0, kGroup / 4>(row, column);
      else if (width < kGroup)
        runPass<0, kGroup / 2>(row, column);
      else if (left > 0)
        runPass<0, kGroup>(row, column);
    }
  }

  [[gnu::always_inline]] void runScaledRow(std::int64_t row) const {
    constexpr std::int64_t kTile = 128;
    for (std::int64_t column = 0; column < width; column += kTile) {
      const std::int64_t count = std::min(kTile, width - column);
      Sum sums[kTile];
      std::fill_n(sums, count, Sum{});
      for (std::int64_t entry = a.positions[row]; entry < a.positions[row + 1]; ++entry) {
        a.prefetchGather(entry, b + column, width, count);
        const T value = spec.scaleA(a.values[entry]);
        const T* gathered = b + a.coordinates[entry] * width + column;
#pragma clang loop interleave(disable) unroll(disable)
        for (std::int64_t i = 0; i < count; ++i)
          sums[i] += widenedProduct(value, spec.scaleB(gathered[i]));
      }
#pragma clang loop interleave(disable) unroll(disable)
      for (std::int64_t i = 0; i < count; ++i)
        spec.store(c[row * cRowStride + (column + i) * cColumnStride], sums[i]);
    }
  }

  [[gnu::always_inline]] void run(std::int64_t firstRow, std::int64_t endRow) const {
    for (std::int64_t row = firstRow; row < endRow; ++row) {
      spec.hasScales ? runScaledRow(row) : runRow(row);
      if (spec.hasEpilogue)
        for (std::int64_t column = 0; column < width; ++column) {
          Sum& element = c[row * cRowStride + column * cColumnStride];
          element = spec.epilogue(element, row, column);
        }
    }
  }
};

}  // namespace

KernelName CpuProducts::spmm(Context& context, const CsrOperand& a, const DenseOperand& b,
                             const DenseOperand& c, const ProductSpec& spec) {
  if (c.columns == 1)
    return spmv(context, a, b.values, c.values, spec);
  const RowMajor right(context, b);
  return runOverRows(context, a, a.type, c.columns, [&]<typename T, typename Index>() {
    return SpmmRows<T, Index>{.a = CsrArrays<T, Index>(a),
                              .b = right.values<T>(),
                              .c = address<SumOf<T>>(c.values),
                              .width = c.columns,
                              .cRowStride = c.rowStride(),
                              .cColumnStride = c.columnStride(),
                              .spec = typedSpec<SumOf<T>>(context, spec)};
  });
}

}  // namespace spargo::cpu
