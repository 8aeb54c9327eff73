// cuSPARSE, loaded on first use: its handle, its statuses and its descriptors.
#pragma once

#include <cusparse.h>

#include <memory>
#include <mutex>
#include <string_view>

#include "runtime/core/context.h"
#include "runtime/core/faults.h"
#include "runtime/kernels/operands.h"
#include "support/shared_library.h"

/// A cuSPARSE function, for a caller that looks at the status itself.
#define SPARGO_CUSPARSE_FUNCTION(name) SPARGO_IMPORT(::spargo::cuda::cusparseLibrary(), name)

/// Calls cuSPARSE and checks the status: SPARGO_CUSPARSE(cusparseSpMV, handle, ...);
#define SPARGO_CUSPARSE(name, ...)  \
  (::spargo::faults::before(#name), \
   ::spargo::cuda::check(SPARGO_CUSPARSE_FUNCTION(name)(__VA_ARGS__), #name))

namespace spargo::cuda {

const SharedLibrary& cusparseLibrary();

void check(cusparseStatus_t status, std::string_view call);

/// The device's one cuSPARSE handle, set to the context's stream and held for this thread alone.
class CusparseHandle {
public:
  explicit CusparseHandle(Context& context);
  operator cusparseHandle_t() const { return handle_; }

private:
  std::unique_lock<std::mutex> lock_;
  cusparseHandle_t handle_;
};

struct DestroyDescriptor {
  void operator()(cusparseSpMatDescr_t descriptor) const noexcept;
  void operator()(cusparseDnMatDescr_t descriptor) const noexcept;
  void operator()(cusparseDnVecDescr_t descriptor) const noexcept;
  void operator()(cusparseSpGEMMDescr_t descriptor) const noexcept;
};

using SparseDescriptor = std::unique_ptr<cusparseSpMatDescr, DestroyDescriptor>;
using MatrixDescriptor = std::unique_ptr<cusparseDnMatDescr, DestroyDescriptor>;
using VectorDescriptor = std::unique_ptr<cusparseDnVecDescr, DestroyDescriptor>;
using SpgemmDescriptor = std::unique_ptr<cusparseSpGEMMDescr, DestroyDescriptor>;

/// Each needs an element type that has a vendorType.
SparseDescriptor describeSparse(const CsrOperand& matrix);
MatrixDescriptor describeMatrix(const DenseOperand& matrix);
VectorDescriptor describeVector(DevicePtr values, std::int64_t size, ElementType type);

}  // namespace spargo::cuda
