#include "runtime/cuda/dense/cusolver_call.h"

#include <cctype>

#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/vendor.h"

namespace spargo::cuda {
namespace {

/// Lives as long as its device, which is never destroyed.
struct SharedCusolver {
  SharedCusolver() {
    SPARGO_CUSOLVER(cusolverDnCreate, &handle);
    SPARGO_CUSOLVER(cusolverDnCreateParams, &parameters);
    SPARGO_CUSOLVER(cusolverDnCreateSyevjInfo, &jacobiParameters);
  }
  cusolverDnHandle_t handle = nullptr;
  cusolverDnParams_t parameters = nullptr;
  syevjInfo_t jacobiParameters = nullptr;
  std::mutex mutex;
};

}  // namespace

const SharedLibrary& cusolverLibrary() {
  static const SharedLibrary library("cuSOLVER", toolkitCandidates("libcusolver.so.12"));
  return library;
}

void checkCusolver(cusolverStatus_t status, std::string_view call) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    fail(status == CUSOLVER_STATUS_ALLOC_FAILED ? ErrorKind::OutOfMemory : ErrorKind::Device, call,
         " failed with cuSOLVER's status ", static_cast<int>(status));
}

CusolverHandle::CusolverHandle(Context& context) {
  auto& shared = deviceOf(context).library<SharedCusolver>();
  lock_ = std::unique_lock(shared.mutex);
  handle_ = shared.handle;
  parameters_ = shared.parameters;
  jacobiParameters_ = shared.jacobiParameters;
  SPARGO_CUSOLVER(cusolverDnSetStream, handle_, streamOf(context));
}

std::string routineFor(ElementType type, std::string name) {
  const std::size_t letter = name.rfind('D');
  name[letter] = static_cast<char>(std::toupper(lapackLetter(type)));
  // What is symmetric or orthogonal among the reals is Hermitian or unitary.
  const std::string kind = name.substr(letter + 1, 2);
  if (isComplex(type) && (kind == "sy" || kind == "or"))
    name.replace(letter + 1, 2, kind == "sy" ? "he" : "un");
  return name;
}

}  // namespace spargo::cuda
