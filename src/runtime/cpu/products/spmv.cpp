#include "runtime/cpu/products/cpu_products.h"
#include "runtime/cpu/products/rows.h"

namespace spargo::cpu {
namespace {

template <typename T, typename Index>
struct SpmvRows {
  using Sum = SumOf<T>;

  CsrArrays<T, Index> a;
  const T* x;
  Sum* y;
  Scaling<Sum> scaling;

  [[gnu::always_inline]] Sum term(std::int64_t entry) const {
    return widenedProduct(a.values[entry], x[a.coordinates[entry]]);
  }

  /// The processor's own prefetcher stops at each page's end.
  [[gnu::always_inline]] void prefetchStreams(std::int64_t entry) const {
    constexpr std::int64_t kEntriesAhead = 256;
    const std::int64_t ahead = entry + kEntriesAhead < a.entries ? entry + kEntriesAhead : entry;
    __builtin_prefetch(a.values + ahead);
    __builtin_prefetch(a.coordinates + ahead);
  }

  [[gnu::always_inline]] void run(std::int64_t firstRow, std::int64_t endRow) const {
    std::int64_t entry = a.positions[firstRow];
    for (std::int64_t row = firstRow; row < endRow; ++row) {
      const std::int64_t end = a.positions[row + 1];
      Sum sum{};
      // Four terms are added among themselves first, which shortens the chain of additions.
#pragma clang loop vectorize(disable) interleave(disable) unroll(disable)
      for (; entry + 4 <= end; entry += 4) {
        prefetchStreams(entry);
        sum += (term(entry) + term(entry + 1)) + (term(entry + 2) + term(entry + 3));
      }
#pragma clang loop vectorize(disable) interleave(disable) unroll(disable)
      for (; entry < end; ++entry)
        sum += term(entry);
      scaling.store(y[row], sum);
    }
  }
};

}  // namespace

KernelName CpuProducts::spmv(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                             const ProductCall& call) {
  return runOverRows(context, a, a.type, 1, [&]<typename T, typename Index>() {
    return SpmvRows<T, Index>{CsrArrays<T, Index>(a), address<const T>(x), address<SumOf<T>>(y),
                              Scaling<SumOf<T>>(call)};
  });
}

}  // namespace spargo::cpu
