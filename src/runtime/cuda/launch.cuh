#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/status.h"

namespace spargo::cuda {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kWholeWarp = 0xffffffffU;

struct Grid {
  std::int64_t blocks;
  int threads;
  std::size_t sharedBytes = 0;
  unsigned blocksY = 1;
  bool overlaps = false;  ///< See overlapped_launch.cuh.
};

/// Launches on the context's stream, checks the launch and counts it. No blocks, no launch.
template <typename... Parameters>
void launch(Context& context, void (*kernel)(Parameters...), Grid grid,
            std::type_identity_t<Parameters>... arguments) {
  if (grid.blocks == 0 || grid.blocksY == 0)
    return;
  if (grid.blocks > INT32_MAX)
    failWith(cudaErrorInvalidConfiguration, "launching more than 2^31 blocks");
  cudaStream_t stream = streamOf(context);
  const auto* function = reinterpret_cast<const void*>(kernel);
  // Static shared memory counts against the default limit of 48 KiB too.
  constexpr std::size_t kSurelyAllowedSharedBytes = 32 << 10;
  if (grid.sharedBytes > kSurelyAllowedSharedBytes)
    SPARGO_CUDA(cudaFuncSetAttribute, function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                static_cast<int>(grid.sharedBytes));
  void* addresses[] = {static_cast<void*>(&arguments)...};
  cudaLaunchAttribute overlap{cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = dim3(grid.blocks, grid.blocksY),
                                  .blockDim = dim3(grid.threads),
                                  .dynamicSmemBytes = grid.sharedBytes,
                                  .stream = stream,
                                  .attrs = &overlap,
                                  .numAttrs = grid.overlaps ? 1U : 0U};
  SPARGO_CUDA(cudaLaunchKernelExC, &config, function, addresses);
  ++context.stats().launches;
}

}  // namespace spargo::cuda
