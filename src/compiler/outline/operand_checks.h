#pragma once

#include "mlir/IR/Builders.h"

namespace spargo::compiler {

/// Builds the checks without which the op's host kernel could reach past an operand's end.
void buildOperandChecks(mlir::OpBuilder& builder, mlir::Operation* op);

}  // namespace spargo::compiler
