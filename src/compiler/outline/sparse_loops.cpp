#include "compiler/outline/sparse_loops.h"

#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"
#include "compiler/generate/schedule.h"
#include "compiler/outline/reduction_start.h"
#include "compiler/outline/sparsifier_limits.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// The sparsifier makes a loop for each subset of a sum's terms.
constexpr int kMostSparseInputs = 6;

RankedTensorType typeOf(OpOperand& operand) {
  return cast<RankedTensorType>(operand.get().getType());
}

/// Gives a result another type, and converts it back for its users.
void computeAs(OpResult result, RankedTensorType type) {
  OpBuilder builder(result.getContext());
  builder.setInsertionPointAfterValue(result);
  auto back = ConvertOp::create(builder, result.getLoc(), result.getType(), result);
  result.replaceAllUsesExcept(back, back);
  result.setType(type);
}

/// Converts each sparse operand to the type that `wanted` gives it, and the results back.
void convertOperands(linalg::GenericOp op, function_ref<RankedTensorType(OpOperand&)> wanted) {
  OpBuilder builder(op);
  for (OpOperand& operand : op->getOpOperands()) {
    if (!isSparse(operand.get().getType()) || wanted(operand) == typeOf(operand))
      continue;
    const RankedTensorType to = wanted(operand);
    operand.set(isEmptyTensor(operand.get())
                    ? createEmptyLike(builder, op.getLoc(), operand.get(), to)
                    : createConversion(builder, op.getLoc(), operand.get(), to));
    if (op.isDpsInit(&operand))
      computeAs(op.getTiedOpResult(&operand), to);
  }
}

/// Blocks, repeats, disorder and narrow indices are all left to the runtime's conversions.
RankedTensorType plainType(OpOperand& operand) {
  const sparse_tensor::SparseTensorType type(typeOf(operand));
  const auto isWide = [](unsigned width) { return width == 0 || width >= 32; };
  const auto isPlain = [](sparse_tensor::LevelType level) {
    return isDenseLT(level) || (isCompressedLT(level) && isUniqueLT(level) && isOrderedLT(level));
  };
  if (type.isPermutation() && isWide(type.getPosWidth()) && isWide(type.getCrdWidth()) &&
      llvm::all_of(type.getLvlTypes(), isPlain))
    return type;
  return compressedType(type, llvm::to_vector(llvm::seq<unsigned>(type.getDimRank())), false);
}

/// Stores every operand in the order of one loop nest, with the output's loops outermost.
void alignWithLoops(linalg::GenericOp op) {
  const AffineMap outputMap = op.getIndexingMapsArray().back();
  const auto depth = [&](AffineExpr index) {
    const auto loop = dyn_cast<AffineDimExpr>(index);
    return outputMap.getResultPosition(index).value_or(
        outputMap.getNumResults() + (loop ? loop.getPosition() : op.getNumLoops()));
  };
  convertOperands(op, [&](OpOperand& operand) {
    const AffineMap map = op.getMatchingIndexingMap(&operand);
    auto order = llvm::to_vector(llvm::seq(map.getNumResults()));
    llvm::sort(order, [&](unsigned left, unsigned right) {
      return depth(map.getResult(left)) < depth(map.getResult(right));
    });
    return compressedType(typeOf(operand), order, false);
  });
}

/// Numbers the loops so that the output's come first, in its order.
void putOutputLoopsFirst(linalg::GenericOp op) {
  const AffineMap output = op.getIndexingMapsArray().back();
  if (!output.isProjectedPermutation())
    return;
  SetVector<unsigned> order;
  order.insert_range(loopsOf(output));
  order.insert_range(llvm::seq(op.getNumLoops()));
  const AffineMap oldLoops =
      inversePermutation(AffineMap::getPermutationMap(order.getArrayRef(), op.getContext()));
  Builder builder(op);
  op.setIndexingMapsAttr(builder.getAffineMapArrayAttr(llvm::map_to_vector(
      op.getIndexingMapsArray(), [&](AffineMap map) { return map.compose(oldLoops); })));
  op.setIteratorTypesAttr(builder.getArrayAttr(
      llvm::map_to_vector(order, [&](unsigned loop) { return op.getIteratorTypes()[loop]; })));
  op.walk([&](linalg::IndexOp index) {
    if (index->getParentOfType<linalg::LinalgOp>() == op)
      index.setDim(oldLoops.getDimPosition(index.getDim()));
  });
}

/// The sparsifier skips absent entries, which would leave old values in an output that is read.
void readOutputAsInput(linalg::GenericOp op) {
  Block& body = *op.getBody();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.push_back(AffineMap(maps.back()));
  op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
  op.getInputsMutable().append(op.getDpsInitOperand(0)->get());
  body.addArgument(body.getArguments().back().getType(), op.getLoc());
}

/// Returns the second op, if one is needed.
linalg::GenericOp settleOutput(linalg::GenericOp op) {
  OpOperand* out = op.getDpsInitOperand(0);
  const bool sparse = isSparse(out->get().getType());
  if (op.getNumReductionLoops() == 0) {
    if (op.payloadUsesValueFromOperand(out))
      readOutputAsInput(op);
    // Only a sparse result can leave out what a select drops.
    if (const auto type = cast<RankedTensorType>(op.getType(0));
        !sparse && !op.getBody()->getOps<sparse_tensor::SelectOp>().empty() && type.getRank() > 0) {
      const auto order = llvm::to_vector(llvm::seq<unsigned>(type.getRank()));
      computeAs(op->getResult(0), compressedType(type, order, false));
    }
    startFromEmpty(op);
  } else if (sparse && isEmptyTensor(out->get())) {
    startFromEmpty(op);
  } else if (Operation* combiner = skippingCombiner(op);
             combiner && (sparse || isa<sparse_tensor::ReduceOp>(combiner))) {
    return combineWithOutputAfterwards(op, combiner);
  }
  return nullptr;
}

}  // namespace

void runOnDenseCopies(Operation* op) {
  OpBuilder builder(op);
  for (OpOperand& operand : op->getOpOperands())
    if (isSparse(operand.get().getType()))
      operand.set(
          createConversion(builder, op->getLoc(), operand.get(), typeOf(operand).dropEncoding()));
  for (const OpResult result : op->getResults())
    if (isSparse(result.getType()))
      computeAs(result, cast<RankedTensorType>(result.getType()).dropEncoding());
  const auto reason = op->getAttrOfType<StringAttr>(kReasonAttr);
  op->setAttr(kReasonAttr, builder.getStringAttr((reason ? reason.str() + "; " : "") +
                                                 "it runs on dense copies of its sparse tensors"));
}

LogicalResult prepareForSparsifier(linalg::GenericOp op, SparsifierTrial accepts) {
  if (llvm::none_of(op.getOperandTypes(), isSparse))
    return success();
  if (isSafeToSparsify(op)) {
    if (llvm::count_if(op.getInputs().getTypes(), isSparse) > kMostSparseInputs)
      return op.emitError() << "unsupported: this op runs on the host, where it can read at most "
                            << kMostSparseInputs << " sparse tensors; write it as several ops";
    if (const linalg::GenericOp second = settleOutput(op);
        second && failed(prepareForSparsifier(second, accepts)))
      return failure();
    const bool indexed = readsLoopIndices(op);
    if (indexed)
      putOutputLoopsFirst(op);
    const auto works = [&] {
      return (!indexed || keepsLoopOrder(op)) && !mayRestartReduction(op) && accepts(op);
    };
    convertOperands(op, plainType);
    if (works())
      return success();
    alignWithLoops(op);
    if (works())
      return success();
  }
  if (speaksOfStoredEntries(op))
    return op.emitError("unsupported: no loops over the stored entries are known for this op");

  runOnDenseCopies(op);
  return success();
}

}  // namespace spargo::compiler
