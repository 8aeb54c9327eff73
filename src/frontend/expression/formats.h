// Chooses the format of each step's result.
#pragma once

#include <functional>

#include "frontend/expression/steps.h"
#include "support/format.h"

namespace spargo::frontend::expression {

using FormatOf = std::function<const Format&(const Node& access)>;

/// Sparse where the operands' patterns bound the result's, and then like them if it can be.
Format chooseFormat(const Step& step, const FormatOf& formatOf);

}  // namespace spargo::frontend::expression
