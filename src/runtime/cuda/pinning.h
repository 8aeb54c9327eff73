// Host memory that is registered with the driver, which lets the device copy or read it directly.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "runtime/cuda/cuda_device.h"

namespace spargo::cuda {

/// Registers the memory until the result is destroyed. Null if the driver refuses, as it does for
/// read-only or registered pages.
std::unique_ptr<HostMapping> pin(CudaDevice& device, void* memory, std::size_t bytes);

/// What must be kept until a copy from or to this memory has ended: a registration of it if that is
/// `wanted` and possible, and a share in each of Spargo's that overlaps it.
std::shared_ptr<void> holdForCopy(CudaDevice& device, const void* memory, std::size_t bytes,
                                  bool wanted);

/// cudaMemcpyAsync, which also takes host memory that is only partly registered, as overlapping
/// views of an array can be. Such a copy may wait for the stream.
void copyToDevice(DevicePtr to, const void* from, std::size_t bytes, cudaStream_t stream);
void copyToHost(void* to, DevicePtr from, std::size_t bytes, cudaStream_t stream);

}  // namespace spargo::cuda
