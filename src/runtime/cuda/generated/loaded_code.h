#pragma once

#include <string_view>

#include "runtime/core/device.h"

namespace spargo::cuda {

/// The kernel `<name><number>` of the PTX of a SpargoKernelCode. Code is loaded once for each
/// device and stays for the life of the process, as a launch may outlive its program.
void* findKernel(Device& device, const char* ptx, std::string_view name, int number);

}  // namespace spargo::cuda
