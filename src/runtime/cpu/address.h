#pragma once

#include <cstdint>

#include "runtime/core/device.h"

namespace spargo::cpu {

/// Set in every address of the `checked` device. It makes the address one that the host cannot
/// follow, so code that mistakes it for a host pointer faults as it would with a GPU's.
inline constexpr std::uintptr_t kCheckedTag = std::uintptr_t{1} << 62;

/// How CPU kernels reach their operands, on `cpu` and on `checked`.
template <typename T>
T* address(DevicePtr pointer) {
  return reinterpret_cast<T*>(pointer.bits & ~kCheckedTag);
}

}  // namespace spargo::cpu
