#include "runtime/cuda/status.h"

#include "support/error.h"

namespace spargo::cuda {

void failWith(cudaError_t status, std::string_view call) {
  ignore(status);
  fail(status == cudaErrorMemoryAllocation ? ErrorKind::OutOfMemory : ErrorKind::Device, call,
       " failed: ", cudaGetErrorString(status), " (", cudaGetErrorName(status), ")");
}

}  // namespace spargo::cuda
