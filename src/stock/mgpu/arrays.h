// The caller's arrays, which may lie on the device or on the host.
#pragma once

#include <cstddef>

#include "runtime/core/buffer.h"
#include "runtime/core/context.h"

namespace spargo::mgpu {

inline DevicePtr devicePtr(const void* address) {
  return {reinterpret_cast<std::uintptr_t>(address)};
}

/// Host memory may be reused as soon as this returns.
void copyArray(Context& context, void* to, const void* from, std::size_t bytes);

BufferRef borrowArray(Context& context, void* address, std::size_t bytes);

/// Copies a result to the caller's array, unless it was computed there.
void storeArray(Context& context, void* to, Buffer& result);

}  // namespace spargo::mgpu
