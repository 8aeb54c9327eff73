// On sm_90 a kernel's blocks can be placed while the kernel before it still runs, which hides the
// gap between two short kernels. A source that includes this itself gets code that can do so.
#pragma once

#include "runtime/cuda/launch.cuh"

namespace spargo::cuda {

/// For a kernel that begins with awaitEarlierKernels().
static inline Grid overlapped([[maybe_unused]] const Context& context, Grid grid) {
#ifdef SPARGO_OVERLAPS_ON_SM_90
  grid.overlaps = deviceOf(context).properties().major == 9;
#endif
  return grid;
}

/// Before this, a kernel may only read what no kernel still under way writes, such as a plan. It
/// also lets the next kernel's blocks be placed. The compiler may move a read-only load (__ldg)
/// above it, unless the address comes from a later plain load or changes in a loop.
__device__ inline void awaitEarlierKernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace spargo::cuda
