// What a linalg body computes when some of its operands are absent entries of sparse tensors.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

/// The first op of the body that a generated kernel cannot hold, or null.
mlir::Operation* findUnsupportedOp(mlir::linalg::GenericOp op);

/// Emits a copy of the body and returns what it yields. A null value stands for an absent entry,
/// among the arguments and in the result. Values from outside the body are used as they are.
///
/// A product with an absent factor, and an absent numerator, are absent whatever the other operand.
/// Elsewhere an absent entry is zero, and the result is absent if that makes it a constant zero.
llvm::SmallVector<mlir::Value> emitBody(mlir::OpBuilder& builder, mlir::linalg::GenericOp op,
                                        llvm::ArrayRef<mlir::Value> arguments,
                                        llvm::function_ref<mlir::Value(unsigned)> loopIndex);

/// Whether the body leaves its running values as they are, and yields nothing else, if these
/// operands are absent.
bool vanishesWithout(mlir::linalg::GenericOp op,
                     llvm::function_ref<bool(mlir::OpOperand&)> isAbsent);

/// As emitBody, for a region of a sparse_tensor op, which yields one value.
mlir::Value emitRegion(mlir::OpBuilder& builder, mlir::Region& region,
                       llvm::ArrayRef<mlir::Value> arguments);

}  // namespace spargo::compiler
