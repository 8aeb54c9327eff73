// What a program may not exceed, lest it overflow the compiler's stack or never finish compiling.
#pragma once

#include "frontend/program.h"
#include "mlir/IR/BuiltinOps.h"

namespace spargo::frontend {

/// MLIR's parser and passes recurse over brackets, aliases and affine expressions.
void checkNesting(const Source& source);

/// Emits an error if inlining would make a function too large.
mlir::LogicalResult checkInlinedSizes(mlir::ModuleOp module);

/// Checks that no affine map or set divides by zero or less, on which MLIR would crash.
mlir::LogicalResult checkDivisors(mlir::ModuleOp module);

}  // namespace spargo::frontend
