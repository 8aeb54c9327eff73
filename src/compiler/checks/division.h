// Integer division, which traps on the CPU for a divisor of zero and for the least number over -1.
#pragma once

#include "mlir/IR/Operation.h"

namespace spargo::compiler {

/// Remainders too.
bool isIntegerDivision(mlir::Operation* op);

/// Makes a division of integers or of vectors divide by 1 where it would trap, which for the least
/// number gives the wrapped result. Returns whether no divisor is zero, or null if the op is no
/// such division or cannot trap.
mlir::Value avoidDivisionTrap(mlir::Operation* op);

}  // namespace spargo::compiler
