// Small pieces of IR that several stages build.
#pragma once

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace spargo::compiler {

/// A constant of an integer, floating-point or complex type.
mlir::Value createNumber(mlir::OpBuilder& builder, mlir::Location location, mlir::Type type,
                         int64_t value);

inline mlir::Value createZero(mlir::OpBuilder& builder, mlir::Location location, mlir::Type type) {
  return createNumber(builder, location, type, 0);
}

/// The sum or the product of two numbers of one type. In a product, null stands for 1.
mlir::Value createSum(mlir::OpBuilder& builder, mlir::Location location, mlir::Value left,
                      mlir::Value right);
mlir::Value createProduct(mlir::OpBuilder& builder, mlir::Location location, mlir::Value left,
                          mlir::Value right);

/// Of numbers of any type. The op may be null.
bool isAddition(mlir::Operation* op);
bool isSubtraction(mlir::Operation* op);

/// The tensor as `type`: itself, a tensor.cast or a spargo.convert.
mlir::Value createConversion(mlir::OpBuilder& builder, mlir::Location location, mlir::Value tensor,
                             mlir::RankedTensorType type);

/// A rewrite pattern: a tensor.cast that changes the encoding becomes a spargo.convert.
mlir::LogicalResult castAcrossFormats(mlir::tensor::CastOp op, mlir::PatternRewriter& rewriter);

using ElementOp =
    llvm::function_ref<mlir::Value(mlir::OpBuilder&, mlir::Location, mlir::ValueRange)>;

/// A linalg.generic that makes each element of a tensor like the first operand, but of `element`,
/// from the operands' elements at its place.
mlir::Value createMap(mlir::OpBuilder& builder, mlir::Location location, mlir::ValueRange operands,
                      mlir::Type element, ElementOp compute);

using PairOp = llvm::function_ref<mlir::Value(mlir::OpBuilder&, mlir::Location, mlir::Value left,
                                              mlir::Value right)>;

/// The map that combines two tensors into one of the left one's type.
mlir::Value createElementwise(mlir::OpBuilder& builder, mlir::Location location, mlir::Value left,
                              mlir::Value right, PairOp combine);

/// An scf.if between a value that `whenTrue` builds and one that exists.
mlir::Value createChoice(mlir::OpBuilder& builder, mlir::Location location, mlir::Value condition,
                         llvm::function_ref<mlir::Value(mlir::OpBuilder&)> whenTrue,
                         mlir::Value whenFalse);

/// The type with 64-bit indices and ordered levels that hold the dimensions in `order`: all
/// compressed, or the first dense.
mlir::RankedTensorType compressedType(mlir::RankedTensorType type, llvm::ArrayRef<unsigned> order,
                                      bool denseFirst);

}  // namespace spargo::compiler
