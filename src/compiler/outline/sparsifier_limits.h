// Which ops MLIR's sparsifier gets right.
#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

/// Whether the body tells stored entries from absent ones, so that dense copies cannot serve.
bool speaksOfStoredEntries(mlir::linalg::GenericOp op);

/// The op through which alone a reduction reads its output, if skipping zeros does not change it.
mlir::Operation* skippingCombiner(mlir::linalg::GenericOp op);

/// Whether the sparsifier's loops, if it can make any, compute what the op says.
bool isSafeToSparsify(mlir::linalg::GenericOp op);

}  // namespace spargo::compiler
