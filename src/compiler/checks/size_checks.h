#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

/// Builds checks that the operands' sizes agree with each other as the indexing maps demand, so
/// that whatever replaces the op never reads out of bounds.
void buildSizeChecks(mlir::OpBuilder& builder, mlir::linalg::LinalgOp op);

/// MLIR's verifier names one of two operands whose static sizes disagree. If this is such an error,
/// adds a note that names both.
void nameBothOperands(mlir::ModuleOp module, mlir::Diagnostic& error);

}  // namespace spargo::compiler
