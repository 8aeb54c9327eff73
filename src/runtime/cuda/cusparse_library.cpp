#include "runtime/cuda/cusparse_library.h"

#include <algorithm>

#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/vendor.h"

namespace spargo::cuda {
namespace {

/// Lives as long as its device, which is never destroyed.
struct SharedHandle {
  SharedHandle() { SPARGO_CUSPARSE(cusparseCreate, &handle); }
  cusparseHandle_t handle = nullptr;
  std::mutex mutex;
};

}  // namespace

const SharedLibrary& cusparseLibrary() {
  static const SharedLibrary library("cuSPARSE", toolkitCandidates("libcusparse.so.12"));
  return library;
}

void check(cusparseStatus_t status, std::string_view call) {
  if (status == CUSPARSE_STATUS_SUCCESS)
    return;
  if (status == CUSPARSE_STATUS_NOT_SUPPORTED)
    fail(ErrorKind::Unsupported, call, " does not support this case");
  const bool exhausted =
      status == CUSPARSE_STATUS_ALLOC_FAILED || status == CUSPARSE_STATUS_INSUFFICIENT_RESOURCES;
  fail(exhausted ? ErrorKind::OutOfMemory : ErrorKind::Device, call,
       " failed: ", SPARGO_CUSPARSE_FUNCTION(cusparseGetErrorString)(status));
}

CusparseHandle::CusparseHandle(Context& context) {
  auto& shared = deviceOf(context).library<SharedHandle>();
  lock_ = std::unique_lock(shared.mutex);
  handle_ = shared.handle;
  SPARGO_CUSPARSE(cusparseSetStream, handle_, streamOf(context));
}

// Destroying a descriptor frees host memory alone, and fails only for a null one.
void DestroyDescriptor::operator()(cusparseSpMatDescr_t descriptor) const noexcept {
  static_cast<void>(SPARGO_CUSPARSE_FUNCTION(cusparseDestroySpMat)(descriptor));
}
void DestroyDescriptor::operator()(cusparseDnMatDescr_t descriptor) const noexcept {
  static_cast<void>(SPARGO_CUSPARSE_FUNCTION(cusparseDestroyDnMat)(descriptor));
}
void DestroyDescriptor::operator()(cusparseDnVecDescr_t descriptor) const noexcept {
  static_cast<void>(SPARGO_CUSPARSE_FUNCTION(cusparseDestroyDnVec)(descriptor));
}
void DestroyDescriptor::operator()(cusparseSpGEMMDescr_t descriptor) const noexcept {
  static_cast<void>(SPARGO_CUSPARSE_FUNCTION(cusparseSpGEMM_destroyDescr)(descriptor));
}

SparseDescriptor describeSparse(const CsrOperand& matrix) {
  const cusparseIndexType_t index = matrix.wideIndices ? CUSPARSE_INDEX_64I : CUSPARSE_INDEX_32I;
  cusparseSpMatDescr_t descriptor = nullptr;
  SPARGO_CUSPARSE(cusparseCreateCsr, &descriptor, matrix.rows, matrix.columns, matrix.entries,
                  address<void>(matrix.positions), address<void>(matrix.coordinates),
                  address<void>(matrix.values), index, index, CUSPARSE_INDEX_BASE_ZERO,
                  vendorType(matrix.type).value());
  return SparseDescriptor(descriptor);
}

MatrixDescriptor describeMatrix(const DenseOperand& matrix) {
  const auto leading = std::max<std::int64_t>(1, matrix.columnMajor ? matrix.rows : matrix.columns);
  cusparseDnMatDescr_t descriptor = nullptr;
  SPARGO_CUSPARSE(cusparseCreateDnMat, &descriptor, matrix.rows, matrix.columns, leading,
                  address<void>(matrix.values), vendorType(matrix.type).value(),
                  matrix.columnMajor ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW);
  return MatrixDescriptor(descriptor);
}

VectorDescriptor describeVector(DevicePtr values, std::int64_t size, ElementType type) {
  cusparseDnVecDescr_t descriptor = nullptr;
  SPARGO_CUSPARSE(cusparseCreateDnVec, &descriptor, size, address<void>(values),
                  vendorType(type).value());
  return VectorDescriptor(descriptor);
}

}  // namespace spargo::cuda
