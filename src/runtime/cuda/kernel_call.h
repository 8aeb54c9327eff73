// A kernel with all that launching it takes.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <span>

#include "runtime/core/context.h"

namespace spargo::cuda {

struct KernelShape {
  const void* function;
  dim3 grid, block;
  std::size_t sharedBytes = 0;
  bool overlaps = false;  ///< See overlapped_launch.cuh.

  void launchOn(cudaStream_t stream, void** arguments) const;
};

struct KernelCall {
  KernelShape shape;
  void** arguments;
  /// Of each argument. Without them the call cannot be held back.
  std::span<const std::size_t> sizes;
};

/// Lets the kernel have this much dynamic shared memory, as each launch does. All threads share the
/// limit, so nothing else may set it, and this only ever raises it.
void allowSharedBytes(const void* function, std::size_t bytes);

/// Puts the call on the context's queue, and counts it.
void enqueue(Context& context, const KernelCall& call);

}  // namespace spargo::cuda
