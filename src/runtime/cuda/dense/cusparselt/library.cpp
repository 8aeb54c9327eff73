#include "runtime/cuda/dense/cusparselt/library.h"

#include <cstdlib>
#include <filesystem>

#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/dense/structured.h"
#include "runtime/cuda/vendor.h"

namespace spargo::cuda {
namespace {

constexpr const char* kFileName = "libcusparseLt.so.0";

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::vector<std::string> candidates() {
  if (const std::filesystem::path chosen = environment("SPARGO_CUSPARSELT"); !chosen.empty()) {
    std::error_code unreadable;
    return {is_directory(chosen, unreadable) ? chosen / kFileName : chosen};
  }
  return toolkitCandidates(kFileName);
}

std::string advice() {
  return concat("; pip install 'nvidia-cusparselt-cu13==", CUSPARSELT_VER_MAJOR, ".",
                CUSPARSELT_VER_MINOR, ".*', or set SPARGO_CUSPARSELT");
}

LibraryStatus examine() {
  const SharedLibrary& library = cusparseLtLibrary();
  LibraryStatus status{"cuSPARSELt", false, library.status()};
  if (!library.isLoaded()) {
    status.detail += advice();
    return status;
  }
  try {
    // Before 1.0, the objects' sizes and the rules for destroying them change with the minor
    // number.
    int major = 0, minor = 0;
    SPARGO_CUSPARSELT(cusparseLtGetProperty, MAJOR_VERSION, &major);
    SPARGO_CUSPARSELT(cusparseLtGetProperty, MINOR_VERSION, &minor);
    status.found = major == CUSPARSELT_VER_MAJOR && minor == CUSPARSELT_VER_MINOR;
    if (!status.found)
      status.detail += concat(" has version ", major, ".", minor, ", but Spargo was built for ",
                              CUSPARSELT_VER_MAJOR, ".", CUSPARSELT_VER_MINOR, advice());
  } catch (const Error& error) {
    status.detail = error.what();
  }
  return status;
}

/// Lives as long as its device, which is never destroyed.
struct SharedLtHandle {
  SharedLtHandle() { SPARGO_CUSPARSELT(cusparseLtInit, &handle); }
  cusparseLtHandle_t handle{};
  std::recursive_mutex mutex;
};

cusparseOrder_t orderOf(const DenseOperand& matrix) {
  return matrix.columnMajor ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW;
}

}  // namespace

const SharedLibrary& cusparseLtLibrary() {
  static const SharedLibrary library("cuSPARSELt", candidates());
  return library;
}

const LibraryStatus& cusparseLtStatus() {
  static const LibraryStatus status = examine();
  return status;
}

void checkLt(cusparseStatus_t status, std::string_view call) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    fail(status == CUSPARSE_STATUS_ALLOC_FAILED ? ErrorKind::OutOfMemory : ErrorKind::Device, call,
         " failed: ", SPARGO_IMPORT(cusparseLtLibrary(), cusparseLtGetErrorString)(status));
}

LtHandle::LtHandle(Context& context) {
  auto& shared = deviceOf(context).library<SharedLtHandle>();
  lock_ = std::unique_lock(shared.mutex);
  handle_ = &shared.handle;
}

// These fail only for an object that was never initialised.
void destroy(const cusparseLtMatDescriptor_t* descriptor) noexcept {
  static_cast<void>(SPARGO_IMPORT(cusparseLtLibrary(), cusparseLtMatDescriptorDestroy)(descriptor));
}
void destroy(const cusparseLtMatmulAlgSelection_t* selection) noexcept {
  static_cast<void>(
      SPARGO_IMPORT(cusparseLtLibrary(), cusparseLtMatmulAlgSelectionDestroy)(selection));
}
void destroy(const cusparseLtMatmulPlan_t* plan) noexcept {
  static_cast<void>(SPARGO_IMPORT(cusparseLtLibrary(), cusparseLtMatmulPlanDestroy)(plan));
}

LtMatrix describeDense(const LtHandle& handle, const DenseOperand& matrix) {
  return LtMatrix([&](cusparseLtMatDescriptor_t* descriptor) {
    SPARGO_CUSPARSELT(cusparseLtDenseDescriptorInit, handle, descriptor, matrix.rows,
                      matrix.columns, leadingSize(matrix), kLtAlignment,
                      vendorType(matrix.type).value(), orderOf(matrix));
  });
}

LtMatrix describeStructured(const LtHandle& handle, const DenseOperand& matrix) {
  return LtMatrix([&](cusparseLtMatDescriptor_t* descriptor) {
    SPARGO_CUSPARSELT(cusparseLtStructuredDescriptorInit, handle, descriptor, matrix.rows,
                      matrix.columns, leadingSize(matrix), kLtAlignment,
                      vendorType(matrix.type).value(), orderOf(matrix),
                      CUSPARSELT_SPARSITY_50_PERCENT);
  });
}

}  // namespace spargo::cuda
