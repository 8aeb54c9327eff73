// Owners of the CUDA runtime's handles.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <type_traits>

#include "runtime/cuda/status.h"

namespace spargo::cuda {

template <auto Destroy>
struct DestroyWith {
  void operator()(auto* handle) const noexcept {
    if (!isForkedChild())
      ignore(Destroy(handle));
  }
};

/// Owns a pointer-like handle: Owned<cudaEvent_t, cudaEventDestroy>.
template <typename Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, DestroyWith<Destroy>>;

using OwnedStream = Owned<cudaStream_t, cudaStreamDestroy>;
using OwnedEvent = Owned<cudaEvent_t, cudaEventDestroy>;

inline OwnedStream createStream() {
  cudaStream_t stream = nullptr;
  SPARGO_CUDA(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
  return OwnedStream(stream);
}

inline OwnedEvent createEvent(unsigned flags = cudaEventDisableTiming) {
  cudaEvent_t event = nullptr;
  SPARGO_CUDA(cudaEventCreateWithFlags, &event, flags);
  return OwnedEvent(event);
}

}  // namespace spargo::cuda
