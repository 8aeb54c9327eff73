#include "runtime/cuda/dense/cublas_library.h"

#include <cublas_v2.h>

#include <mutex>

#include "runtime/core/faults.h"
#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/dense/cublas_handle.h"
#include "runtime/cuda/initcheck.h"
#include "runtime/cuda/products/vendor_call.h"
#include "runtime/cuda/vendor.h"

#define SPARGO_CUBLAS(name, ...) \
  (faults::before(#name), checkCublas(SPARGO_IMPORT(cublasLibrary(), name)(__VA_ARGS__), #name))

namespace spargo::cuda {
namespace {

/// Lives as long as its device, which is never destroyed.
struct SharedCublas {
  SharedCublas() {
    SPARGO_CUBLAS(cublasCreate, &handle);
    // The default mode has no TF32, but would add the parts of a split sum in the output's type.
    SPARGO_CUBLAS(cublasSetMathMode, handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  }
  cublasHandle_t handle = nullptr;
  std::mutex mutex;
};

cublasOperation_t operationOn(const DenseOperand& matrix) {
  return matrix.columnMajor ? CUBLAS_OP_N : CUBLAS_OP_T;
}

}  // namespace

const SharedLibrary& cublasLibrary() {
  static const SharedLibrary library("cuBLAS", toolkitCandidates("libcublas.so.13"));
  return library;
}

void checkCublas(cublasStatus_t status, std::string_view call) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail(status == CUBLAS_STATUS_ALLOC_FAILED ? ErrorKind::OutOfMemory : ErrorKind::Device, call,
         " failed: ", SPARGO_IMPORT(cublasLibrary(), cublasGetStatusString)(status));
}

CublasHandle::CublasHandle(Context& context) {
  auto& shared = deviceOf(context).library<SharedCublas>();
  lock_ = std::unique_lock(shared.mutex);
  handle_ = shared.handle;
  SPARGO_CUBLAS(cublasSetStream, handle_, streamOf(context));
}

std::string cublasObstacle(ElementType input) {
  if (input == ElementType::I8)
    return "cuBLAS takes i8 in special layouts alone";
  if (isInteger(input))
    return concat("cuBLAS lacks ", input);
  return cublasLibrary().isLoaded() ? "" : "cuBLAS was not found";
}

void cublasGemm(Context& context, const DenseOperand& a, const DenseOperand& b,
                const DenseOperand& c, const ProductSpec& call) {
  const VendorScalars scalars(a.type, call);
  const cudaDataType input = vendorType(a.type).value();
  const bool isDouble = a.type == ElementType::F64 || a.type == ElementType::C64;
  const CublasHandle blas(context);
  SPARGO_CUBLAS(cublasGemmEx_64, blas.get(), operationOn(a), operationOn(b), c.rows, c.columns,
                a.columns, scalars.alpha, address<void>(a.values), input, leadingSize(a),
                address<void>(b.values), input, leadingSize(b), scalars.beta,
                address<void>(c.values), vendorType(c.type).value(), c.rows,
                isDouble ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  markDefined(context, c);
  ++context.stats().launches;
}

}  // namespace spargo::cuda
