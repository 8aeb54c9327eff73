#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/kernel_call.h"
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
  void* addresses[] = {static_cast<void*>(&arguments)...};
  static constexpr std::size_t kSizes[] = {sizeof(Parameters)...};
  // Calls are compared by their bytes. Clang, which the linter parses this with, lacks the
  // function.
#if defined(__NVCC__) && !defined(__clang__)
  (__builtin_clear_padding(&arguments), ...);
#endif
  enqueue(context, {{reinterpret_cast<const void*>(kernel), dim3(grid.blocks, grid.blocksY),
                     dim3(grid.threads), grid.sharedBytes, grid.overlaps},
                    addresses,
                    kSizes});
}

}  // namespace spargo::cuda
