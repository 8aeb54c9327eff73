// Compiles a loop for several x86 vector units, and runs the widest that the processor has.
#pragma once

#include <cstdint>
#include <type_traits>

#include "runtime/kernels/products.h"

namespace spargo::cpu {

/// The cases that are worth a copy of their kernel for each vector unit.
template <typename T, typename Index>
inline constexpr bool kIsVectorized =
    std::is_floating_point_v<SumOf<T>> && std::is_same_v<Index, std::int32_t>;

enum class VectorUnit { Baseline, Avx2, Avx512 };

VectorUnit widestVectorUnit();
KernelName nameOf(VectorUnit unit);

#ifdef __x86_64__
template <typename Kernel>
[[gnu::target("avx2,fma,f16c,bmi,bmi2")]] void runOnAvx2(Kernel kernel, std::int64_t begin,
                                                         std::int64_t end) {
  kernel.run(begin, end);
}

template <typename Kernel>
[[gnu::target("avx512f,avx512vl,avx512bw,avx512dq,fma,f16c,bmi,bmi2")]] void runOnAvx512(
    Kernel kernel, std::int64_t begin, std::int64_t end) {
  kernel.run(begin, end);
}
#endif

/// Calls `kernel.run(begin, end)`, which must be always_inline to be compiled for the unit.
template <bool kVectorized, typename Kernel>
void runOn([[maybe_unused]] VectorUnit unit, Kernel kernel, std::int64_t begin, std::int64_t end) {
#ifdef __x86_64__
  if constexpr (kVectorized) {
    if (unit == VectorUnit::Avx512)
      return runOnAvx512(kernel, begin, end);
    if (unit == VectorUnit::Avx2)
      return runOnAvx2(kernel, begin, end);
  }
#endif
  kernel.run(begin, end);
}

}  // namespace spargo::cpu
