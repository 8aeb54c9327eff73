#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace spargo::compiler {

/// A host function that does the work of one of the kernel's threads: a SpargoThreadBody of
/// runtime/mgpu/host_launch.h. Null, after a diagnostic, if the kernel uses what only a GPU has.
mlir::LLVM::LLVMFuncOp buildHostThread(mlir::gpu::GPUFuncOp kernel, mlir::SymbolTable& symbols);

/// For a function that kernels call. It has no thread to ask, so an op of the GPU is an error.
mlir::LogicalResult prepareHelperForHost(mlir::Operation* helper);

}  // namespace spargo::compiler
