// Small results reach the host sooner through a kernel that stores them in mapped memory, which
// the host watches, than through a copy and a wait for the stream.
#pragma once

#include <cstddef>

#include "runtime/cuda/cuda_device.h"

namespace spargo::cuda {

inline constexpr std::size_t kLargestMail = 128;

/// Returns when `to` is filled, and so all earlier work on the stream is done.
void fetchByMail(CudaDevice& device, cudaStream_t stream, void* to, DevicePtr from,
                 std::size_t bytes);

}  // namespace spargo::cuda
