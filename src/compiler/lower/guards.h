#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace spargo::compiler {

/// Turns into errors what would kill the process: a division by zero, an allocation whose size
/// wraps around, and recursion past the end of the stack. The function must have the execution as
/// its first parameter.
void addGuards(mlir::func::FuncOp function);

}  // namespace spargo::compiler
