#include "runtime/cuda/kernel_call.h"

#include <mutex>
#include <utility>

#include "runtime/cuda/cuda_queue.h"
#include "runtime/cuda/status.h"

namespace spargo::cuda {

void allowSharedBytes(const void* function, std::size_t bytes) {
  // Static shared memory counts against the default limit of 48 KiB too.
  constexpr std::size_t kSurelyAllowedSharedBytes = 32 << 10;
  if (bytes <= kSurelyAllowedSharedBytes)
    return;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  cudaFuncAttributes attributes{};
  SPARGO_CUDA(cudaFuncGetAttributes, &attributes, function);
  if (std::cmp_less(attributes.maxDynamicSharedSizeBytes, bytes))
    SPARGO_CUDA(cudaFuncSetAttribute, function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                static_cast<int>(bytes));
}

void KernelShape::launchOn(cudaStream_t stream, void** arguments) const {
  allowSharedBytes(function, sharedBytes);
  cudaLaunchAttribute overlap{cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = grid,
                                  .blockDim = block,
                                  .dynamicSmemBytes = sharedBytes,
                                  .stream = stream,
                                  .attrs = &overlap,
                                  .numAttrs = overlaps ? 1U : 0U};
  SPARGO_CUDA(cudaLaunchKernelExC, &config, function, arguments);
}

void enqueue(Context& context, const KernelCall& call) {
  launchOn(context.queue(), call);
  ++context.stats().launches;
}

}  // namespace spargo::cuda
