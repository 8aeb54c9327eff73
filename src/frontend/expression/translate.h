// From an index expression to linalg ops.
#pragma once

#include "frontend/expression/syntax.h"
#include "frontend/expression/types.h"
#include "mlir/IR/Builders.h"

namespace spargo::frontend::expression {

/// Builds the statement's result. An operand that is named like the result lends it its type and
/// its memory. Every size is left open.
Built translate(mlir::ImplicitLocOpBuilder& builder, const Statement& statement,
                llvm::ArrayRef<Built> operands);

}  // namespace spargo::frontend::expression
