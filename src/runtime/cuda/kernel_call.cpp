#include "runtime/cuda/kernel_call.h"

#include "runtime/cuda/cuda_queue.h"
#include "runtime/cuda/status.h"

namespace spargo::cuda {

void KernelShape::launchOn(cudaStream_t stream, void** arguments) const {
  // Static shared memory counts against the default limit of 48 KiB too.
  constexpr std::size_t kSurelyAllowedSharedBytes = 32 << 10;
  if (sharedBytes > kSurelyAllowedSharedBytes)
    SPARGO_CUDA(cudaFuncSetAttribute, function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                static_cast<int>(sharedBytes));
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
  deviceOf(context).activate();
  launcherOf(context.queue()).launch(call);
  ++context.stats().launches;
}

}  // namespace spargo::cuda
