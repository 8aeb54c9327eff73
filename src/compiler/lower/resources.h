#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace spargo::compiler {

/// Checks that each `dense_resource` has the data that its type needs, as MLIR does not.
mlir::LogicalResult checkResources(mlir::ModuleOp module);

}  // namespace spargo::compiler
