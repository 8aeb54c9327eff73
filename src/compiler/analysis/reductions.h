// Where a sparse_tensor.reduce starts: once, from `outs`, or from its third operand where `outs`
// has no value. MLIR calls that operand the identity, but programs pass any start, such as 2 for a
// product.
#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"

namespace spargo::compiler {

/// The sparse_tensor.reduce that takes in the running value of this result, if its third operand is
/// the same at every iteration. Otherwise null.
mlir::sparse_tensor::ReduceOp findCustomReduction(mlir::linalg::GenericOp op, unsigned result);

/// That third operand, as a value that can be used outside the body.
mlir::Value buildStart(mlir::OpBuilder& builder, mlir::sparse_tensor::ReduceOp op);

/// Whether the third operand is known to leave every number unchanged, so that it may count often.
bool startsFromIdentity(mlir::sparse_tensor::ReduceOp op);

}  // namespace spargo::compiler
