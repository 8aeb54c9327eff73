// cuSPARSELt, loaded on first use: its handle, its statuses and its objects.
#pragma once

#include <cusparseLt.h>

#include <mutex>
#include <string_view>

#include "runtime/core/context.h"
#include "runtime/core/faults.h"
#include "runtime/kernels/operands.h"
#include "support/shared_library.h"

/// Calls cuSPARSELt and checks the status: SPARGO_CUSPARSELT(cusparseLtMatmul, handle, ...);
#define SPARGO_CUSPARSELT(name, ...)                                                              \
  (::spargo::faults::before(#name),                                                               \
   ::spargo::cuda::checkLt(SPARGO_IMPORT(::spargo::cuda::cusparseLtLibrary(), name)(__VA_ARGS__), \
                           #name))

namespace spargo::cuda {

const SharedLibrary& cusparseLtLibrary();

void checkLt(cusparseStatus_t status, std::string_view call);

/// The device's one cuSPARSELt handle, held for this thread alone.
class LtHandle {
public:
  explicit LtHandle(Context& context);
  operator const cusparseLtHandle_t*() const { return handle_; }

private:
  std::unique_lock<std::recursive_mutex> lock_;
  const cusparseLtHandle_t* handle_;
};

void destroy(const cusparseLtMatDescriptor_t* descriptor) noexcept;
void destroy(const cusparseLtMatmulAlgSelection_t* selection) noexcept;
void destroy(const cusparseLtMatmulPlan_t* plan) noexcept;

/// One of the library's objects, which live in the caller's memory and must not move.
template <typename Object>
class LtObject {
public:
  /// `initialise(Object*)` throws if it fails.
  template <typename Initialise>
  explicit LtObject(Initialise initialise) {
    initialise(&object_);
  }
  LtObject(const LtObject&) = delete;
  LtObject& operator=(const LtObject&) = delete;
  ~LtObject() { destroy(&object_); }

  Object* get() { return &object_; }

private:
  Object object_{};
};

using LtMatrix = LtObject<cusparseLtMatDescriptor_t>;

inline constexpr std::uint32_t kLtAlignment = 16;

LtMatrix describeDense(const LtHandle& handle, const DenseOperand& matrix);
LtMatrix describeStructured(const LtHandle& handle, const DenseOperand& matrix);

}  // namespace spargo::cuda
