// Chooses the format of each step's result.
#pragma once

#include <string>
#include <vector>

#include "frontend/expression/steps.h"
#include "frontend/expression/types.h"

namespace spargo::frontend::expression {

/// A tensor that a step reads, with one way of indexing it.
struct Input {
  Built tensor;
  std::vector<std::string> indices;
  mlir::Value element;
};

/// Sparse where the inputs' patterns bound those of `term`, and then like them if it can be.
Format chooseFormat(const Step& step, llvm::ArrayRef<Input> inputs, mlir::Value term);

}  // namespace spargo::frontend::expression
