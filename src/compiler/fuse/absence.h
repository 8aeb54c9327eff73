// A dense tensor has zeros where its body yields absent entries. Fusion must keep them zeros.
#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

/// Whether an absent entry of an operand can reach the body's results.
bool yieldsAbsence(mlir::linalg::GenericOp op);

/// Makes a map with one result yield a zero where it would yield an absent entry.
void yieldZeroIfAbsent(mlir::RewriterBase& rewriter, mlir::linalg::GenericOp map);

}  // namespace spargo::compiler
