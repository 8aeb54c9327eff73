#pragma once

#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/VectorInterfaces.h"

namespace spargo::compiler {

/// Builds, before a read or a write of a vector, the checks for what the op itself takes on trust.
void buildTransferChecks(mlir::VectorTransferOpInterface op);

/// Builds the checks without which the op's host kernel could reach past an operand's end.
void buildOperandChecks(mlir::OpBuilder& builder, mlir::Operation* op);

}  // namespace spargo::compiler
