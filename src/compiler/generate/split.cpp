#include "compiler/generate/split.h"

#include "compiler/abi_types.h"
#include "compiler/analysis/absence.h"
#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

constexpr std::size_t kFewSparseOperands = 3;

/// The ops and arguments of a body from which one op's values follow.
struct Slice {
  /// It does not look behind `cut`.
  Slice(linalg::GenericOp op, Operation* last, Operation* cut = nullptr) {
    steps.insert(last);
    for (std::size_t next = 0; next < steps.size(); ++next)
      steps[next]->walk([&](Operation* nested) {
        for (Value value : nested->getOperands()) {
          if (value.getParentBlock() != op.getBody())
            continue;
          if (const auto argument = dyn_cast<BlockArgument>(value))
            operands.insert(op.getMatchingOpOperand(argument));
          else if (value.getDefiningOp() != cut)
            steps.insert(value.getDefiningOp());
        }
      });
  }

  SmallVector<OpOperand*> sparseOperands() const {
    return llvm::filter_to_vector(
        operands, [](OpOperand* operand) { return isSparse(operand->get().getType()); });
  }

  SetVector<Operation*> steps;
  SetVector<OpOperand*> operands;
};

bool canBeSplitOff(linalg::GenericOp op, Operation* step, const Slice& slice) {
  const SmallVector<OpOperand*> sparse = slice.sparseOperands();
  const auto elements = llvm::map_to_vector(
      sparse, [&](OpOperand* operand) -> Value { return op.getMatchingBlockArgument(operand); });
  return sparse.size() > 1 && step->getNumResults() == 1 &&
         !isa<ShapedType>(step->getResult(0).getType()) &&
         whyNoAbiType(step->getResult(0).getType()).empty() && llvm::all_of(slice.steps, isPure) &&
         llvm::all_of(slice.operands, [&](OpOperand* one) { return op.isDpsInput(one); }) &&
         llvm::all_of(
             sparse,
             [&](OpOperand* one) { return op.getMatchingIndexingMap(one).isPermutation(); }) &&
         vanishesWithout(step->getResult(0), elements, elements);
}

linalg::GenericOp buildPart(linalg::GenericOp op, Value value, const Slice& slice) {
  OpBuilder builder(op);
  OpOperand* like = slice.sparseOperands().front();
  const auto type =
      compressedType(cast<RankedTensorType>(like->get().getType()).clone(value.getType()),
                     llvm::to_vector(llvm::seq(op.getNumLoops())), /*denseFirst=*/false);
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  for (OpOperand* operand : slice.operands) {
    inputs.push_back(operand->get());
    maps.push_back(op.getMatchingIndexingMap(operand));
  }
  maps.push_back(op.getMatchingIndexingMap(like));
  return linalg::GenericOp::create(
      builder, op.getLoc(), type, inputs, createEmptyLike(builder, op.getLoc(), like->get(), type),
      maps, SmallVector<utils::IteratorType>(op.getNumLoops(), utils::IteratorType::parallel),
      [&](OpBuilder& body, Location location, ValueRange elements) {
        IRMapping copies;
        for (auto [operand, element] : llvm::zip(slice.operands, elements))
          copies.map(op.getMatchingBlockArgument(operand), element);
        for (Operation& step : *op.getBody())
          if (slice.steps.contains(&step))
            body.clone(step, copies);
        linalg::YieldOp::create(body, location, copies.lookup(value));
      });
}

/// Has the op read the part's result in place of `value`, and drop the inputs that it has no more
/// use for.
void readPart(linalg::GenericOp op, Value value, linalg::GenericOp part, const Slice& slice) {
  Block& body = *op.getBody();
  SmallVector<Value> inputs = op.getDpsInputs();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  const auto replaced = llvm::map_to_vector(
      slice.operands, [&](OpOperand* operand) { return op.getMatchingBlockArgument(operand); });
  inputs.insert(inputs.begin(), part.getResult(0));
  maps.insert(maps.begin(), part.getIndexingMapsArray().back());
  value.replaceAllUsesWith(body.insertArgument(0U, value.getType(), value.getLoc()));
  for (Operation& step : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&step))
      step.erase();
  for (const BlockArgument element : replaced) {
    if (!element.use_empty())
      continue;
    const unsigned number = element.getArgNumber();
    inputs.erase(inputs.begin() + number);
    maps.erase(maps.begin() + number);
    body.eraseArgument(number);
  }
  op.getInputsMutable().assign(inputs);
  op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
}

}  // namespace

linalg::GenericOp splitOffSparsePart(linalg::GenericOp op) {
  Operation* yield = op.getBody()->getTerminator();
  const std::size_t sparse = Slice(op, yield).sparseOperands().size();
  if (sparse <= kFewSparseOperands || !op.hasPureTensorSemantics())
    return nullptr;
  for (Operation& step : op.getBody()->without_terminator()) {
    const Slice slice(op, &step);
    if (slice.sparseOperands().size() == sparse || !canBeSplitOff(op, &step, slice) ||
        Slice(op, yield, &step).sparseOperands().size() + 1 >= sparse)
      continue;
    linalg::GenericOp part = buildPart(op, step.getResult(0), slice);
    readPart(op, step.getResult(0), part, slice);
    return part;
  }
  return nullptr;
}

}  // namespace spargo::compiler
