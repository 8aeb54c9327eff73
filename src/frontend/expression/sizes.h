#pragma once

#include <span>

#include "frontend/expression/operand.h"
#include "frontend/expression/syntax.h"

namespace spargo::frontend::expression {

/// Checks the operands against the statement, and fills in the sizes that follow from others.
/// Returns the result's shape.
SPARGO_COMPILER_API Shape inferSizes(const Statement& statement, std::span<Operand> operands);

}  // namespace spargo::frontend::expression
