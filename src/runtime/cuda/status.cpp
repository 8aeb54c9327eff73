#include "runtime/cuda/status.h"

#include <pthread.h>

#include "support/error.h"

namespace spargo::cuda {
namespace {

bool wasForked = false;

}  // namespace

void failWith(cudaError_t status, std::string_view call) {
  ignore(status);
  fail(status == cudaErrorMemoryAllocation ? ErrorKind::OutOfMemory : ErrorKind::Device, call,
       " failed: ", cudaGetErrorString(status), " (", cudaGetErrorName(status), ")");
}

bool isForkedChild() noexcept { return wasForked; }

void watchForForks() {
  pthread_atfork(nullptr, nullptr, [] { wasForked = true; });
}

}  // namespace spargo::cuda
