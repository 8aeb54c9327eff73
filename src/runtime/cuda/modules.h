#pragma once

#include <memory>

#include "runtime/cuda/cuda_device.h"
#include "runtime/kernels/generated.h"

namespace spargo::cuda {

std::unique_ptr<GeneratedKernels> createModuleLoader(CudaDevice& device);

}  // namespace spargo::cuda
