// Gives the scalings around a product their places in it. In floating point s * (t * x) and
// (s * t) * x can differ as much as 2 and 0, so a scaling never moves and no two are merged.
#pragma once

#include "compiler/dialect/dialect.h"

namespace spargo::compiler {

/// Whether a scale can be merged with any other: it is null, which stands for 1, an integer, or
/// the constant 1 or -1.
bool isFreeScale(mlir::Value scale);

/// Whether alpha could take any number: the sums are scaled by nothing but free scales.
bool hasUnscaledSums(ProductOp op);

/// Multiplies one of the op's numbers by `scale`. One of the two must be free.
void mergeScale(mlir::OpBuilder& builder, ProductOp op, mlir::MutableOperandRange number,
                mlir::Value scale);

/// scale * tensor as an op of its own, or the tensor if the scale is null.
mlir::Value createScaled(mlir::OpBuilder& builder, mlir::Location location, mlir::Value tensor,
                         mlir::Value scale);

/// Takes scale_a or scale_b out of a product, into an op of its own.
void scaleBeforehand(ProductOp op, unsigned side);

/// Gives `to` the scale_terms and the alpha of `from`, of whose product it computes a part.
void copySumScales(ProductOp from, ProductOp to);

/// Sets beta to 0.
void overwriteOut(mlir::OpBuilder& builder, ProductOp op);

/// The places of a product's tensors among its operands.
inline constexpr unsigned kLeft = 0, kRight = 1, kOut = 2;

inline mlir::Value scaleOf(ProductOp op, unsigned side) {
  return side == kLeft ? op.getScaleA() : op.getScaleB();
}
inline mlir::MutableOperandRange scaleOperand(ProductOp op, unsigned side) {
  return side == kLeft ? op.getScaleAMutable() : op.getScaleBMutable();
}

}  // namespace spargo::compiler
