#include "runtime/cpu/products/vector_units.h"

namespace spargo::cpu {

VectorUnit widestVectorUnit() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq"))
    return VectorUnit::Avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi2"))
    return VectorUnit::Avx2;
#endif
  return VectorUnit::Baseline;
}

KernelName nameOf(VectorUnit unit) {
  switch (unit) {
  case VectorUnit::Avx512: return "avx512";
  case VectorUnit::Avx2: return "avx2";
  case VectorUnit::Baseline: break;
  }
  return "baseline";
}

}  // namespace spargo::cpu
