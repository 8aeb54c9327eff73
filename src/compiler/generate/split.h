// The sparsifier's loops for a sum grow exponentially with its sparse terms, and a kernel takes
// only so many tensors. This cuts such a body into ops of fewer operands.
#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

/// Moves a part of the body that combines sparse operands, such as A + B, into an op of its own,
/// with the same absent entries. Returns that op, or null if `op` has few sparse operands or no
/// such part.
mlir::linalg::GenericOp splitOffSparsePart(mlir::linalg::GenericOp op);

}  // namespace spargo::compiler
