// The spargo dialect. Its ops are described in the .td files beside this one.
#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "compiler/dialect/dialect.h.inc"
#include "compiler/dialect/enums.h.inc"
#include "compiler/dialect/interfaces.h.inc"

#define GET_OP_CLASSES
#include "compiler/dialect/ops.h.inc"

namespace spargo::compiler {

inline bool isTensor(mlir::Type type) { return mlir::isa<mlir::TensorType>(type); }

inline bool isSparse(mlir::Type type) {
  return mlir::sparse_tensor::getSparseTensorEncoding(type) != nullptr;
}

/// Whether the value is a constant zero: a number of any kind, or a tensor of them.
bool isConstantZero(mlir::Value value);

}  // namespace spargo::compiler
