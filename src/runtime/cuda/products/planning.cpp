#include "runtime/cuda/products/planning.h"

#include "runtime/cuda/cuda_queue.h"

namespace spargo::cuda {

bool isCapturing(Context& context) { return isCapturing(streamOf(context)); }

DeviceMemory allocateFilled(Context& context, std::int64_t count, std::size_t itemBytes,
                            std::uint8_t byte) {
  DeviceMemory memory = context.allocate(count * itemBytes);
  if (count > 0)
    context.queue().setBytes(memory.get(), byte, memory.bytes());
  return memory;
}

}  // namespace spargo::cuda
