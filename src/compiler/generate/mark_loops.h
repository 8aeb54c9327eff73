#pragma once

#include "mlir/IR/Operation.h"

namespace spargo::compiler {

/// Whether the op, which stands directly in a loop, does nothing on the host that a graph of the
/// loop's launches would miss, as long as its numbers are the same on every trip.
bool canBeReplayed(mlir::Operation* op);

/// Whether a graph can carry a value of this type from trip to trip.
bool isDenseTensor(mlir::Type type);

}  // namespace spargo::compiler
