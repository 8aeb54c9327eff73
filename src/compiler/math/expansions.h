// Replacements for scalar ops that MLIR would lower with a loss of accuracy, or not at all.
#pragma once

#include "mlir/IR/Builders.h"

namespace spargo::compiler {

/// Builds the value of a function of the complex dialect from real ops. Null for any other op.
mlir::Value expandComplexFunction(mlir::ImplicitLocOpBuilder& builder, mlir::Operation* op);

/// Whether `expandRealOp` serves the op, or else the op on each element of its vectors.
bool needsRealExpansion(mlir::Operation* op);

llvm::SmallVector<mlir::Value> expandRealOp(mlir::ImplicitLocOpBuilder& builder,
                                            mlir::Operation* op);

}  // namespace spargo::compiler
