#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"

namespace spargo::compiler {

/// Marks a host kernel that still works on tensors.
inline constexpr llvm::StringLiteral kHostKernelAttr = "spargo.host_kernel";

struct HostKernel {
  mlir::func::FuncOp function;
  llvm::SmallVector<mlir::Value> inputs;
  /// The numbers of the inputs that the kernel may write.
  llvm::SmallVector<int32_t> written;
};

/// A function, in no module yet, that holds a copy of the op and returns its results.
HostKernel buildHostKernel(mlir::Operation* op);

}  // namespace spargo::compiler
