#pragma once

#include <memory>

#include "runtime/core/device.h"

namespace spargo::cuda {

/// Registers host memory with the driver until the result is destroyed, which lets the device copy
/// or read it directly. Null if the driver refuses, as it does for read-only or registered pages.
std::unique_ptr<HostMapping> pin(void* memory, std::size_t bytes);

}  // namespace spargo::cuda
