#include "compiler/dialect/dialect.h"
#include "compiler/dialect/kernel_recipe.h"

using namespace mlir;

namespace spargo::compiler {

LogicalResult LaunchOp::verify() {
  const std::optional<SpargoKernel> recipe = unpackRecipe(getRecipe());
  if (!recipe)
    return emitOpError("has a recipe that describes no kernel");
  if (std::cmp_not_equal(recipe->inputCount, getInputs().size()) ||
      std::cmp_not_equal(recipe->resultCount, getNumResults()))
    return emitOpError() << "has " << getInputs().size() << " inputs and " << getNumResults()
                         << " results, but its recipe has " << recipe->inputCount << " and "
                         << recipe->resultCount;
  if (getWords().size() < 2 || std::cmp_greater(getWords().size(), recipe->wordCount))
    return emitOpError() << "has " << getWords().size() << " words, but needs from 2 to "
                         << recipe->wordCount;
  return success();
}

bool LaunchOp::consumes(OpOperand& operand) {
  const SpargoKernel recipe = *unpackRecipe(getRecipe());
  return llvm::any_of(ArrayRef(recipe.results, recipe.resultCount), [&](const auto& result) {
    return std::cmp_equal(result.reusedInput, operand.getOperandNumber());
  });
}

}  // namespace spargo::compiler
