// Between the front end's types and MLIR's.
#pragma once

#include "frontend/expression/operand.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

namespace spargo::frontend {

/// A value that has been built. MLIR's type lacks its sign, and whether it adapts.
struct Built {
  mlir::Value value;
  Operand operand;
};

mlir::Type typeOf(mlir::MLIRContext* context, ElementType element);

/// An element type for a number, and otherwise a tensor type with every size open.
mlir::Type typeOf(mlir::MLIRContext* context, const Operand& operand);

/// What holds a value of this type, which the runtime must have, in a format that has a name.
Operand operandFor(mlir::Type type);

}  // namespace spargo::frontend
