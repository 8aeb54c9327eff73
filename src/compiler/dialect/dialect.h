// The spargo dialect. Its ops are described in the .td files beside this one.
#pragma once

#include <string>

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace spargo::compiler {

// For the code that runtime_op.td generates.
bool isOperandNamed(mlir::OpOperand& operand, std::initializer_list<llvm::StringRef> names);
mlir::LogicalResult verifyResultShapes(mlir::Operation* op);

}  // namespace spargo::compiler

#include "compiler/dialect/dialect.h.inc"
#include "compiler/dialect/enums.h.inc"
#include "compiler/dialect/interfaces.h.inc"

#define GET_OP_CLASSES
#include "compiler/dialect/ops.h.inc"

namespace spargo::compiler {

/// On a linalg op: why a stage passed it over, as a string for `spargo explain`.
inline constexpr llvm::StringLiteral kReasonAttr = "spargo.reason";

inline bool isTensor(mlir::Type type) { return mlir::isa<mlir::TensorType>(type); }

inline bool isSparse(mlir::Type type) {
  return mlir::sparse_tensor::getSparseTensorEncoding(type) != nullptr;
}

/// Whether other ranks take part in the op.
inline bool isCollective(mlir::Operation* op) {
  return mlir::isa<ExtentOp, AllReduceOp, GhostBlocksOp, WithGhostsOp, HaloStartOp, HaloFinishOp,
                   HaloFoldOp>(op);
}

/// The tensor before any tensor.cast.
mlir::Value withoutCasts(mlir::Value tensor);

/// Whether the tensor comes from tensor.empty: undefined if dense, without entries if sparse.
bool isEmptyTensor(mlir::Value tensor);

/// A tensor.empty of this type, with the sizes of `like` where the type has none.
mlir::Value createEmptyLike(mlir::OpBuilder& builder, mlir::Location location, mlir::Value like,
                            mlir::RankedTensorType type);

/// "file:line:column" of an op in the user's source. For an inlined op, that in the callee.
std::string describe(mlir::Location location);

/// Whether the value is a constant zero: a number of any kind, or a tensor of them.
bool isConstantZero(mlir::Value value);

}  // namespace spargo::compiler
