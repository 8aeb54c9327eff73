#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

/// Takes the dimensions of size 1 that no loop indexes, as in y(i, 0), out of the op's dense
/// outputs, and puts them back into its results. Kernels write through plain loop indices alone.
void dropKeptDimensions(mlir::linalg::GenericOp op);

}  // namespace spargo::compiler
