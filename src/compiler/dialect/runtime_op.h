// What holds for every op that is defined as a Spargo_RuntimeOp.
#pragma once

#include <utility>

#include "compiler/dialect/dialect.h"

namespace spargo::compiler {

/// An operand by its name in the op's definition. A variadic one repeats its name.
using NamedOperand = std::pair<llvm::StringRef, mlir::Value>;

/// Builds and verifies the runtime op of this name, such as "spmv". Without `resultTypes` the op
/// infers them. Null after an error, which has been emitted.
mlir::Operation* createRuntimeOp(mlir::OpBuilder& builder, mlir::Location location,
                                 llvm::StringRef name, llvm::ArrayRef<NamedOperand> operands,
                                 llvm::ArrayRef<mlir::NamedAttribute> attributes,
                                 mlir::TypeRange resultTypes = {});

/// The operand that the op consumes and whose sizes its first result has, or null.
mlir::Value destinationOf(RuntimeOp op);

}  // namespace spargo::compiler
