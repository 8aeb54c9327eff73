#pragma once

#include <cublas_v2.h>

#include <mutex>
#include <string_view>

#include "runtime/core/context.h"

namespace spargo::cuda {

void checkCublas(cublasStatus_t status, std::string_view call);

/// The device's handle, set to the context's stream and this thread's alone while the object lives.
class CublasHandle {
public:
  explicit CublasHandle(Context& context);
  cublasHandle_t get() const { return handle_; }

private:
  std::unique_lock<std::mutex> lock_;
  cublasHandle_t handle_;
};

}  // namespace spargo::cuda
