// Types as MLIR's text has them.
#pragma once

#include <string>

#include "frontend/expression/translate.h"

namespace spargo::frontend::expression {

/// "f32" for a number, and otherwise a tensor type with every size open.
std::string spellType(const Operand& operand);

}  // namespace spargo::frontend::expression
