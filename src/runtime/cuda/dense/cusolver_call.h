// Calls of cuSOLVER's and cuBLAS's routines for a type that is known only at run time.
#pragma once

#include <cusolverDn.h>

#include <mutex>
#include <string>

#include "runtime/core/faults.h"
#include "runtime/cuda/dense/cublas_handle.h"
#include "runtime/cuda/dense/cublas_library.h"
#include "runtime/cuda/dense/cusolver.h"

namespace spargo::cuda {

void checkCusolver(cusolverStatus_t status, std::string_view call);

/// As CublasHandle.
class CusolverHandle {
public:
  explicit CusolverHandle(Context& context);
  cusolverDnHandle_t get() const { return handle_; }
  cusolverDnParams_t parameters() const { return parameters_; }
  syevjInfo_t jacobiParameters() const { return jacobiParameters_; }

private:
  std::unique_lock<std::mutex> lock_;
  cusolverDnHandle_t handle_;
  cusolverDnParams_t parameters_;
  syevjInfo_t jacobiParameters_;
};

/// The name of the routine for this type, from that of the one for doubles.
std::string routineFor(ElementType type, std::string name);

template <typename Parameter, typename Argument>
Parameter asParameter(const Argument& argument) {
  if constexpr (std::is_same_v<Argument, DevicePtr>)
    return reinterpret_cast<Parameter>(argument.bits);
  else
    return argument;
}

/// The routines of all four types differ only in what their pointers point to, so the declaration
/// of the one for doubles serves for each.
template <typename Status, typename... Parameters, typename... Arguments>
void callTyped(Status (*)(Parameters...), const char* nameForDoubles, ElementType type,
               const Arguments&... arguments) {
  const std::string name = routineFor(type, nameForDoubles);
  const auto callIn = [&](const SharedLibrary& library) {
    faults::before(name);
    return library.function<Status(Parameters...)>(name.c_str())(
        asParameter<Parameters>(arguments)...);
  };
  if constexpr (std::is_same_v<Status, cublasStatus_t>)
    checkCublas(callIn(cublasLibrary()), name);
  else
    checkCusolver(callIn(cusolverLibrary()), name);
}

}  // namespace spargo::cuda

/// SPARGO_TYPED(cusolverDnDgetrf, type, handle, ...), where a DevicePtr may stand for any pointer.
#define SPARGO_TYPED(name, ...) callTyped(static_cast<decltype(name)*>(nullptr), #name, __VA_ARGS__)

#define SPARGO_CUSOLVER(name, ...) \
  (faults::before(#name), checkCusolver(SPARGO_IMPORT(cusolverLibrary(), name)(__VA_ARGS__), #name))
