#include "compiler/dialect/kernel_recipe.h"

namespace spargo::compiler {
namespace {

/// Visits the numbers that matter, each count before what it counts. Stops at one out of range.
template <typename Recipe, typename Visit>
bool forEachNumber(Recipe& recipe, const Visit& visit) {
  const auto all = [&](auto&... numbers) { (visit(numbers), ...); };
  all(recipe.number, recipe.reduces, recipe.accumulators, recipe.serial, recipe.itemsAdjoin,
      recipe.pointsPerThread, recipe.driver, recipe.driverGivesItems, recipe.groupCount,
      recipe.inputCount, recipe.resultCount, recipe.wordCount);
  if (recipe.groupCount > kSpargoMaxRank || recipe.inputCount > kSpargoMaxKernelTensors ||
      recipe.resultCount > kSpargoMaxKernelTensors)
    return false;
  for (int group = 0; group < recipe.groupCount; ++group)
    visit(recipe.groupDimensions[group]);
  for (int number = 0; number < recipe.inputCount; ++number) {
    auto& input = recipe.inputs[number];
    all(input.readsValues, input.coordinateMask, input.followsDriver);
  }
  for (int number = 0; number < recipe.resultCount; ++number) {
    auto& result = recipe.results[number];
    all(result.element, result.rank, result.reusedInput);
    if (result.rank > kSpargoMaxRank)
      return false;
    for (int dimension = 0; dimension < result.rank; ++dimension)
      visit(result.sizeWord[dimension]);
  }
  return true;
}

}  // namespace

llvm::SmallVector<int32_t> packRecipe(const SpargoKernel& recipe) {
  llvm::SmallVector<int32_t> numbers;
  forEachNumber(recipe, [&](int32_t number) { numbers.push_back(number); });
  return numbers;
}

std::optional<SpargoKernel> unpackRecipe(llvm::ArrayRef<int32_t> numbers) {
  SpargoKernel recipe{};
  std::size_t next = 0;
  const bool inRange = forEachNumber(recipe, [&](int32_t& number) {
    number = next < numbers.size() ? numbers[next] : 0;
    ++next;
  });
  return inRange && next == numbers.size() ? std::optional(recipe) : std::nullopt;
}

}  // namespace spargo::compiler
