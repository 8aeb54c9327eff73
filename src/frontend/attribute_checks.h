// Faults in attributes that MLIR's parser and verifier let through.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace spargo::frontend {

/// Checks that each `dense_resource` has the data that its type needs.
mlir::LogicalResult checkResources(mlir::ModuleOp module);

/// Checks that no affine map or set divides by a constant that is zero or negative.
mlir::LogicalResult checkDivisors(mlir::ModuleOp module);

}  // namespace spargo::frontend
