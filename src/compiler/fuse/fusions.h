// The steps of the stage `fuse`, in their order.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace spargo::compiler {

/// Makes one op of SDDMM, a softmax or normalisation of its rows, and SpMM.
void fuseAttention(mlir::ModuleOp module);

/// Makes sums of f16 and bf16 run in f32, as they do in products, with one rounding at the end.
void widenHalfSums(mlir::ModuleOp module);

/// Moves arithmetic on the results of reductions into the kernels that use it, and lets loops carry
/// such results as tensors. The host then waits for one only where it branches or prints.
void keepScalarsOnDevice(mlir::ModuleOp module);

/// Lets SpMV and SpMM do the scaling, bias, axpy, relu or dot product that follows them.
void fuseEpilogues(mlir::ModuleOp module);

/// Merges elementwise ops with each other and with the reductions of their results.
void fuseElementwise(mlir::ModuleOp module);

/// Computes a dense product at a sparse matrix's entries alone, where a kernel needs no others.
void sampleMaskedProducts(mlir::ModuleOp module);

/// Merges independent dense maps and totals that read the same tensor.
void fuseSiblings(mlir::ModuleOp module);

}  // namespace spargo::compiler
