#pragma once

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/VectorInterfaces.h"

namespace spargo::compiler {

/// The result's sizes, as indices.
llvm::SmallVector<mlir::Value> sizesFromShapeOperand(mlir::OpBuilder& builder,
                                                     mlir::tensor::ReshapeOp op);

void buildPaddingChecks(mlir::OpBuilder& builder, mlir::tensor::PadOp op);

/// Builds, before a read or a write of a vector, the checks for what the op itself takes on trust.
void buildTransferChecks(mlir::VectorTransferOpInterface op);

/// Builds the checks without which the op's loops could reach past an operand's end.
void buildOperandChecks(mlir::OpBuilder& builder, mlir::Operation* op);

}  // namespace spargo::compiler
