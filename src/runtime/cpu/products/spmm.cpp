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

  /// Does the row's columns from `column` on in tiles whose sums stay in registers, for as long as
  /// a whole tile is left. Returns the first column not done.
  template <int kTile>
  [[gnu::always_inline]] std::int64_t runTiles(std::int64_t row, std::int64_t column) const {
    for (; column + kTile <= width; column += kTile) {
      Sum sums[kTile] = {};
#pragma clang loop vectorize(disable) interleave(disable) unroll(disable)
      for (std::int64_t entry = a.positions[row]; entry < a.positions[row + 1]; ++entry) {
        a.prefetchGather(entry, b + column, width, kTile);
        const T* gathered = b + a.coordinates[entry] * width + column;
        if (spec.hasScales) [[unlikely]] {
#pragma unroll
          for (int i = 0; i < kTile; ++i)
            sums[i] += widenedProduct(spec.scaleA(a.values[entry]), spec.scaleB(gathered[i]));
          continue;
        }
#pragma unroll
        for (int i = 0; i < kTile; ++i)
          sums[i] += widenedProduct(a.values[entry], gathered[i]);
      }
      store(c + row * cRowStride + column * cColumnStride, sums);
    }
    return column;
  }

  template <int kTile>
  [[gnu::always_inline]] void store(Sum* to, const Sum (&sums)[kTile]) const {
    // A copy that is indexed at run time, so that `sums` need not leave its registers earlier.
    Sum scaled[kTile];
#pragma unroll
    for (int i = 0; i < kTile; ++i)
      scaled[i] = spec.alpha * sums[i];
    if (cColumnStride == 1 && !spec.readsOutput) {
      __builtin_memcpy(to, scaled, sizeof(scaled));
    } else if (spec.readsOutput) {
#pragma clang loop unroll(disable)
      for (int i = 0; i < kTile; ++i)
        to[i * cColumnStride] = scaled[i] + spec.beta * to[i * cColumnStride];
    } else {
#pragma clang loop vectorize(disable) unroll(disable)
      for (int i = 0; i < kTile; ++i)
        to[i * cColumnStride] = scaled[i];
    }
  }

  [[gnu::always_inline]] void run(std::int64_t firstRow, std::int64_t endRow) const {
    for (std::int64_t row = firstRow; row < endRow; ++row) {
      std::int64_t column = 0;
      if constexpr (kIsVectorized<T, Index>) {
        column = runTiles<256 / sizeof(Sum)>(row, column);
        column = runTiles<128 / sizeof(Sum)>(row, column);
      }
      column = runTiles<32 / sizeof(Sum)>(row, column);
      runTiles<1>(row, column);
      if (spec.hasEpilogue)
        for (column = 0; column < width; ++column) {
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
