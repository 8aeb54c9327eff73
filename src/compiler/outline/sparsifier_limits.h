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

/// Whether a custom reduction's loops may come to lie on both sides of one of the output's. The
/// sparsifier would then start each slice from the identity, and keep the last.
bool mayRestartReduction(mlir::linalg::GenericOp op);

bool readsLoopIndices(mlir::linalg::GenericOp op);

/// Whether the sparsifier is sure to keep the order of the op's loops. When it changes that, it
/// leaves the body's linalg.index ops as they were.
bool keepsLoopOrder(mlir::linalg::GenericOp op);

}  // namespace spargo::compiler
