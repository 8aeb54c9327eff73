// spargo/abi_loops.h.

#include "runtime/kernels/loops.h"

#include <algorithm>
#include <span>

#include "runtime/abi/execution.h"
#include "spargo/abi_loops.h"

using namespace spargo;

std::int64_t spargoRepeat(SpargoExecution* execution, SpargoHandle* going, std::int64_t left,
                          SpargoHandle** state, std::int64_t stateCount) {
  Context& context = execution->context;
  if (context.device().kind() != DeviceKind::Cuda)
    return 0;
  LoopState loop{.going = going ? execution->borrow(going).values().get() : nullptr, .left = left};
  loop.carried.reserve(stateCount);
  const std::span handles(state, stateCount);
  for (SpargoHandle* handle : handles) {
    const Tensor& tensor = execution->borrow(handle);
    const bool isSole = tensor.values().use_count() == 1 &&
                        handle->references() == std::ranges::count(handles, handle);
    loop.carried.push_back({&tensor, isSole});
  }
  return context.device().kernels<LoopKernels>().repeat(context, loop);
}
