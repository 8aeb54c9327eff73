#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

namespace spargo::cuda {

[[noreturn]] void failWith(cudaError_t status, std::string_view call);

inline void check(cudaError_t status, std::string_view call) {
  if (status != cudaSuccess) [[unlikely]]
    failWith(status, call);
}

/// For clean-up, which cannot throw. A fault that lasts is reported by the next checked call.
inline void ignore(cudaError_t status) noexcept {
  if (status != cudaSuccess)
    static_cast<void>(cudaGetLastError());
}

/// Whether the process is a fork of one that had started CUDA, and so cannot use it.
bool isForkedChild() noexcept;
/// For when CUDA starts.
void watchForForks();

}  // namespace spargo::cuda

/// Calls the CUDA runtime and checks the status: SPARGO_CUDA(cudaStreamSynchronize, stream);
#define SPARGO_CUDA(function, ...) ::spargo::cuda::check(function(__VA_ARGS__), #function)
