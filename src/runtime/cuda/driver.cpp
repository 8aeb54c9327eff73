#include "runtime/cuda/driver.h"

#include <cuda.h>

#include "runtime/core/visit.h"
#include "runtime/cuda/status.h"
#include "support/shared_library.h"

/// For use once the CUDA runtime has found a card, and so a driver that has all these functions.
#define SPARGO_DRIVER(name) SPARGO_IMPORT(driverLibrary(), name)

namespace spargo::cuda {
namespace {

const SharedLibrary& driverLibrary() {
  static const auto& library = *new SharedLibrary("the NVIDIA driver", {"libcuda.so.1"});
  return library;
}

void restoreThread(const Visit::ThreadState& found) noexcept {
  auto mode = static_cast<CUstreamCaptureMode>(found.captureMode);
  SPARGO_DRIVER(cuThreadExchangeStreamCaptureMode)(&mode);
  CUcontext current = nullptr;
  SPARGO_DRIVER(cuCtxGetCurrent)(&current);
  if (current != found.driverContext)
    SPARGO_DRIVER(cuCtxSetCurrent)(static_cast<CUcontext>(found.driverContext));
}

}  // namespace

int currentCard() {
  CUdevice card = 0;
  return !isForkedChild() && SPARGO_DRIVER(cuCtxGetDevice)(&card) == CUDA_SUCCESS ? card : 0;
}

CUctx_st* retainPrimaryContext(int card) {
  CUcontext context = nullptr;
  // The two interfaces number their errors alike.
  check(static_cast<cudaError_t>(SPARGO_DRIVER(cuDevicePrimaryCtxRetain)(&context, card)),
        "cuDevicePrimaryCtxRetain");
  return context;
}

bool makeCurrent(CUctx_st* context) noexcept {
  if (isForkedChild())
    return false;
  // These fail only once the driver has shut down, which the next call of it reports.
  CUcontext current = nullptr;
  SPARGO_DRIVER(cuCtxGetCurrent)(&current);
  if (Visit* visit = Visit::current(); visit && !visit->found.restore) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    SPARGO_DRIVER(cuThreadExchangeStreamCaptureMode)(&mode);
    visit->found = {restoreThread, current, mode};
  }
  if (current != context)
    SPARGO_DRIVER(cuCtxSetCurrent)(context);
  return true;
}

bool recordAllStreams(CUctx_st* context, cudaEvent_t event) noexcept {
  const std::scoped_lock lock(ownCaptureMutex());
  return SPARGO_DRIVER(cuCtxRecordEvent)(context, event) == CUDA_SUCCESS;
}

std::mutex& ownCaptureMutex() {
  static std::mutex mutex;
  return mutex;
}

}  // namespace spargo::cuda
