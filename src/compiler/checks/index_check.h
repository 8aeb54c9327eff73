#pragma once

#include "mlir/IR/Builders.h"

namespace spargo::compiler {

/// Builds checks that an index such as i - j lies within `size` in every iteration of the loops.
void buildIndexCheck(mlir::OpBuilder& builder, mlir::Location location, mlir::AffineExpr index,
                     mlir::Value size, llvm::ArrayRef<mlir::Value> loopSizes);

}  // namespace spargo::compiler
