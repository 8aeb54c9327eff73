// MLIR's sparsifier gets only some linalg ops right. This brings the others to such a form.
#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

/// Has the op work on dense copies of its sparse operands and results.
void runOnDenseCopies(mlir::Operation* op);

using SparsifierTrial = llvm::function_ref<bool(mlir::linalg::GenericOp)>;

/// Replaces an op that has a sparse operand by ops that mean the same and that the sparsifier turns
/// into right loops, or that are dense. Fails, with a diagnostic, if there are none.
mlir::LogicalResult prepareForSparsifier(mlir::linalg::GenericOp op, SparsifierTrial accepts);

}  // namespace spargo::compiler
