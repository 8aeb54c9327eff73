#include <algorithm>

#include "runtime/cpu/products/cpu_products.h"
#include "runtime/cpu/products/rows.h"

namespace spargo::cpu {
namespace {

template <typename T, typename Index>
struct SddmmRows {
  using Sum = SumOf<T>;

  CsrArrays<Sum, Index> mask;
  const T *a, *b;  ///< Both contiguous along the depth.
  std::int64_t depth;
  TypedSpec<Sum> spec;
  bool scaleByMask;
  Sum* result;

  template <bool kScaled>
  [[gnu::always_inline]] Sum term(T left, T right) const {
    return kScaled ? widenedProduct(spec.scaleA(left), spec.scaleB(right))
                   : widenedProduct(left, right);
  }

  template <bool kScaled>
  [[gnu::always_inline]] Sum dot(const T* left, const T* right) const {
    constexpr int kLanes = kIsVectorized<T, Index> ? 64 / sizeof(Sum) : 1;
    Sum sums[kLanes] = {};
    std::int64_t k = 0;
#pragma clang loop vectorize(disable) interleave(disable) unroll(disable)
    for (; k + kLanes <= depth; k += kLanes) {
#pragma unroll
      for (int i = 0; i < kLanes; ++i)
        sums[i] += term<kScaled>(left[k + i], right[k + i]);
    }
    Sum sum{};
#pragma unroll
    for (const Sum& part : sums) {
#pragma clang fp reassociate(on)
      sum += part;
    }
#pragma clang loop vectorize(disable) interleave(disable) unroll(disable)
    for (; k < depth; ++k)
      sum += term<kScaled>(left[k], right[k]);
    return sum;
  }

  [[gnu::always_inline]] void store(std::int64_t entry, Sum sum) const {
    Sum value = spec.alpha * sum;
    if (scaleByMask)
      value = value * spec.scaleMask(mask.values[entry]);
    else if (spec.readsOutput)
      value += spec.beta * mask.values[entry];
    result[entry] = value;
  }

  [[gnu::always_inline]] void run(std::int64_t firstRow, std::int64_t endRow) const {
    const auto prefetched = std::min<std::int64_t>(depth, 512 / sizeof(T));
    for (std::int64_t row = firstRow; row < endRow; ++row) {
      for (std::int64_t entry = mask.positions[row]; entry < mask.positions[row + 1]; ++entry) {
        mask.prefetchGather(entry, b, depth, prefetched);
        const T *left = a + row * depth, *right = b + mask.coordinates[entry] * depth;
        store(entry, spec.hasScales ? dot<true>(left, right) : dot<false>(left, right));
      }
    }
  }
};

}  // namespace

KernelName CpuProducts::sddmm(Context& context, const SddmmOperands& operands,
                              const ProductSpec& spec) {
  const RowMajor left(context, operands.a);
  const RowMajor right(context, operands.b.transposed());
  const CsrOperand& mask = operands.mask;
  const std::int64_t depth = operands.a.columns;
  return runOverRows(context, mask, operands.a.type, depth, [&]<typename T, typename Index>() {
    using Sum = SumOf<T>;
    return SddmmRows<T, Index>{CsrArrays<Sum, Index>(mask),
                               left.values<T>(),
                               right.values<T>(),
                               depth,
                               TypedSpec<Sum>(spec),
                               operands.scaleByMask,
                               address<Sum>(operands.result)};
  });
}

}  // namespace spargo::cpu
