#include "compiler/generate/layout.h"

#include "compiler/abi_types.h"
#include "compiler/checks/counting.h"
#include "compiler/dialect/dialect.h"
#include "compiler/generate/emitter.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// A thread needs about this many bytes of an operand in flight to keep the memory busy.
constexpr unsigned kBytesPerThread = 16;
constexpr unsigned kMostPointsPerThread = 8;

int pointsPerThread(const Schedule& schedule) {
  if (llvm::count_if(schedule.sources, [](const Source& source) { return source.isSparse; }) >
      (schedule.driver ? 1 : 0))
    return 1;  // The search of a lookup is a loop, which copies would only run one after another.
  unsigned narrowest = kBytesPerThread / 2;
  for (const Type type : schedule.op->getOperandTypes())
    narrowest = std::min(narrowest, elementBytes(type));
  return static_cast<int>(std::min(kBytesPerThread / narrowest, kMostPointsPerThread));
}

/// The dimensions of the driver whose coordinates something else depends on.
int neededCoordinates(const Schedule& schedule) {
  linalg::GenericOp op = schedule.op;
  SmallVector<AffineMap> maps;
  for (auto [number, source] : llvm::enumerate(schedule.sources))
    if (number != schedule.driver)
      maps.push_back(source.map);
  int mask = 0;
  for (auto [dimension, loop] : llvm::enumerate(loopsOf(schedule.sources[*schedule.driver].map))) {
    bool needed = llvm::any_of(maps, [&](AffineMap map) { return map.isFunctionOfDim(loop); });
    op.walk([&](linalg::IndexOp index) { needed |= index.getDim() == loop; });
    if (needed && !llvm::is_contained(schedule.groupLoops, loop))
      mask |= 1 << dimension;
  }
  return mask;
}

/// Whether a loop's body gets the result back on its next trip as `tensor`.
bool comesBackAs(OpResult result, Value tensor) {
  return llvm::any_of(result.getUses(), [&](OpOperand& use) {
    const auto argument = dyn_cast<BlockArgument>(tensor);
    if (!argument || !isa<scf::YieldOp>(use.getOwner()) ||
        use.getOwner()->getBlock() != argument.getOwner())
      return false;
    auto loop = dyn_cast<scf::WhileOp>(use.getOwner()->getParentOp());
    return loop ? loop.getConditionOp().getArgs()[argument.getArgNumber()] ==
                      loop.getBeforeArguments()[use.getOperandNumber()]
                : argument.getArgNumber() == use.getOperandNumber() + 1;
  });
}

/// An input that the result can overwrite point by point. For choice it is its own `outs`, or else
/// the state that it replaces, which then stays in one place from trip to trip.
int findReusedInput(const Schedule& schedule, const Layout& layout, OpResult result) {
  linalg::GenericOp op = schedule.op;
  if (isSparse(result.getType()))
    return -1;
  int found = -1;
  for (auto [number, source] : llvm::enumerate(schedule.sources)) {
    const bool fits = !source.isSparse && source.map == op.getIndexingMapMatchingResult(result) &&
                      getElementTypeOrSelf(source.tensor) == getElementTypeOrSelf(result) &&
                      llvm::count(layout.inputs, source.tensor) == 1 && !layout.isReused(number);
    if (!fits)
      continue;
    if (source.tensor == op.getDpsInits()[result.getResultNumber()])
      return static_cast<int>(number);
    if (!llvm::is_contained(op.getDpsInits(), source.tensor) &&
        (found < 0 || comesBackAs(result, source.tensor)))
      found = static_cast<int>(number);
  }
  return found;
}

void describeInputs(const Schedule& schedule, Layout& layout) {
  SpargoKernel& recipe = layout.recipe;
  const Source* driver = schedule.driver ? &schedule.sources[*schedule.driver] : nullptr;
  recipe.inputCount = static_cast<int>(layout.inputs.size());
  for (int input = 0; input < recipe.inputCount; ++input)
    recipe.inputs[input].readsValues = true;
  for (auto [number, source] : llvm::enumerate(schedule.sources))
    recipe.inputs[number].followsDriver = source.isSparse && driver && source.map == driver->map;
  recipe.driver = driver ? static_cast<int>(*schedule.driver) : -1;
  if (!driver)
    return;
  recipe.inputs[recipe.driver].readsValues = driver->hasValues;
  recipe.inputs[recipe.driver].coordinateMask = neededCoordinates(schedule);
  const Loops driven = loopsOf(driver->map);
  for (const unsigned loop : schedule.groupLoops)
    recipe.groupDimensions[recipe.groupCount++] = llvm::find(driven, loop) - driven.begin();
}

void describeResults(const Schedule& schedule, Layout& layout) {
  linalg::GenericOp op = schedule.op;
  for (const OpResult result : op->getResults()) {
    const Loops loops = loopsOf(op.getIndexingMapMatchingResult(result));
    SpargoKernelResult described = {
        .element = abiType(getElementTypeOrSelf(result)).element,
        .rank = isSparse(result.getType()) ? -1 : static_cast<int>(loops.size()),
        .reusedInput = findReusedInput(schedule, layout, result)};
    for (auto [dimension, loop] : llvm::enumerate(loops))
      described.sizeWord[dimension] = static_cast<int>(layout.firstSizeWord + loop);
    layout.recipe.results[layout.recipe.resultCount++] = described;
    layout.recipe.accumulators += schedule.accumulates(result.getResultNumber());
    layout.recipe.accumulators += schedule.startsAbsent(result.getResultNumber());
  }
}

}  // namespace

Layout::Layout(const Schedule& schedule) {
  linalg::GenericOp op = schedule.op;
  for (const Source& source : schedule.sources)
    inputs.push_back(source.tensor);
  llvm::append_range(inputs, schedule.gathered);

  unsigned words = kSpargoHeaderWords;
  for (const Value input : inputs) {
    inputWords.push_back(words);
    words += (isSparse(input.getType()) ? kSpargoSparseWords : 1) +
             cast<ShapedType>(input.getType()).getRank();
  }
  firstResultWord = words;
  firstSizeWord = firstResultWord + op.getNumResults();
  words = firstScalarWord = firstSizeWord + op.getNumLoops();
  for (const Value scalar : schedule.scalars)
    words += wordCount(scalar.getType());

  recipe.wordCount = static_cast<int>(words);
  recipe.reduces = schedule.reduces;
  recipe.serial = schedule.serial;
  recipe.itemsAdjoin = schedule.itemsAdjoin;
  recipe.driverGivesItems = schedule.driverGivesItems;
  recipe.pointsPerThread = pointsPerThread(schedule);
  describeInputs(schedule, *this);
  describeResults(schedule, *this);
}

bool Layout::isReused(unsigned input) const {
  return llvm::any_of(ArrayRef(recipe.results, recipe.resultCount), [&](const auto& result) {
    return result.reusedInput == static_cast<int>(input);
  });
}

}  // namespace spargo::compiler
