#include <algorithm>
#include <numeric>
#include <vector>

#include "runtime/cpu/products/cpu_products.h"
#include "runtime/cpu/products/rows.h"
#include "support/parallel.h"

namespace spargo::cpu {
namespace {

template <typename T, typename Index>
struct SpmvRows {
  using Sum = SumOf<T>;

  CsrArrays<T, Index> a;
  const T* x;
  Sum* y;
  TypedSpec<Sum> spec;

  /// The processor's own prefetcher stops at each page's end.
  [[gnu::always_inline]] void prefetchStreams(std::int64_t entry) const {
    // As integers, since the addresses may lie past the arrays' ends.
    constexpr std::uintptr_t kBytesAhead = 2048;
    const auto ahead = [](const void* at) {
      return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(at) + kBytesAhead);
    };
    __builtin_prefetch(ahead(a.values + entry));
    __builtin_prefetch(ahead(a.coordinates + entry));
  }

  [[gnu::always_inline]] void run(std::int64_t firstRow, std::int64_t endRow) const {
    spec.hasScales ? runRows<true>(firstRow, endRow) : runRows<false>(firstRow, endRow);
  }

  template <bool kScaled>
  [[gnu::always_inline]] void runRows(std::int64_t firstRow, std::int64_t endRow) const {
    const auto term = [&](std::int64_t entry) __attribute__((always_inline)) {
      const T value = a.values[entry], gathered = x[a.coordinates[entry]];
      return kScaled ? widenedProduct(spec.scaleA(value), spec.scaleB(gathered))
                     : widenedProduct(value, gathered);
    };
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
      spec.finish(y[row], sum, row);
    }
  }
};

/// Blocks of a fixed length make the bits the same with any number of threads.
template <typename Sum>
void takeDot(DevicePtr y, std::int64_t count, const ProductSpec& spec) {
  constexpr std::int64_t kBlock = 8192;
  const Sum *left = address<const Sum>(y), *right = address<const Sum>(spec.dotWith);
  std::vector<Sum> parts(ceilDiv(count, kBlock));
  parallelFor(std::ssize(parts), 2, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t first = begin * kBlock; first < end * kBlock; first += kBlock)
      parts[first / kBlock] = std::transform_reduce(
          left + first, left + std::min(count, first + kBlock), right + first, Sum{});
  });
  *address<Sum>(spec.dot) = std::accumulate(parts.begin(), parts.end(), Sum{});
}

}  // namespace

KernelName CpuProducts::spmv(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                             const ProductSpec& spec) {
  const KernelName kernel = runOverRows(context, a, a.type, 1, [&]<typename T, typename Index>() {
    return SpmvRows<T, Index>{CsrArrays<T, Index>(a), address<const T>(x), address<SumOf<T>>(y),
                              typedSpec<SumOf<T>>(context, spec)};
  });
  if (spec.dot)
    (sumType(a.type) == ElementType::F64 ? takeDot<double> : takeDot<float>)(y, a.rows, spec);
  return kernel;
}

}  // namespace spargo::cpu
