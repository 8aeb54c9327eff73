#include "runtime/cuda/products/planning.h"

#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/status.h"

namespace spargo::cuda {

bool isCapturing(Context& context) {
  cudaStreamCaptureStatus status{};
  SPARGO_CUDA(cudaStreamIsCapturing, streamOf(context), &status);
  return status != cudaStreamCaptureStatusNone;
}

DeviceMemory allocateFilled(Context& context, std::int64_t count, std::size_t itemBytes,
                            std::uint8_t byte) {
  DeviceMemory memory = context.allocate(count * itemBytes);
  if (count > 0)
    context.queue().setBytes(memory.get(), byte, memory.bytes());
  return memory;
}

}  // namespace spargo::cuda
