// Slices, concatenation and reshaping.

#include "compiler/builders.h"
#include "compiler/checks/counting.h"
#include "compiler/checks/operand_checks.h"
#include "compiler/normalise/structure.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

using Values = Mover::Values;

LogicalResult extractSlice(tensor::ExtractSliceOp op, PatternRewriter& rewriter) {
  if (!Mover::serves(op))
    return failure();
  Mover mover(op, rewriter);
  const Values sizes = mover.valuesOf(op.getMixedSizes());
  const llvm::SmallBitVector dropped = op.getDroppedDims();
  const Value slice =
      mover.slice(op.getSource(), mover.valuesOf(op.getMixedOffsets()), sizes,
                  mover.valuesOf(op.getMixedStrides()),
                  dropped.any() ? Mover::openType(op.getType(), sizes.size()) : op.getType());
  Values kept;
  for (const auto [dimension, size] : llvm::enumerate(sizes))
    if (!dropped[dimension])
      kept.push_back(size);
  return mover.finish(dropped.any() ? mover.reshape(slice, kept, op.getType()) : slice);
}

LogicalResult insertSlice(tensor::InsertSliceOp op, PatternRewriter& rewriter) {
  if (!Mover::serves(op))
    return failure();
  Mover mover(op, rewriter);
  Value part = op.getSource();
  if (op.getDroppedDims().any())
    part = mover.reshape(part, mover.valuesOf(op.getMixedSizes()));
  return mover.finish(InsertSliceOp::create(mover, op.getType(), part, op.getDest(),
                                            mover.valuesOf(op.getMixedOffsets()),
                                            mover.valuesOf(op.getMixedStrides())));
}

LogicalResult concatenate(Operation* op, uint64_t joined, PatternRewriter& rewriter) {
  if (!Mover::serves(op))
    return failure();
  Mover mover(op, rewriter);
  return mover.finish(ConcatenateOp::create(mover, mover.resultType(), op->getOperands(), joined));
}

/// Other stages see through the regrouping of a dense tensor, which moves nothing.
bool regroupsEntries(Operation* op) {
  return Mover::serves(op) &&
         (isSparse(op->getOperand(0).getType()) || isSparse(op->getResult(0).getType()));
}

LogicalResult expand(tensor::ExpandShapeOp op, PatternRewriter& rewriter) {
  if (!regroupsEntries(op))
    return failure();
  Mover mover(op, rewriter);
  return mover.finish(
      mover.reshape(op.getSrc(), mover.valuesOf(op.getMixedOutputShape()), op.getType()));
}

LogicalResult collapse(tensor::CollapseShapeOp op, PatternRewriter& rewriter) {
  if (!regroupsEntries(op))
    return failure();
  Mover mover(op, rewriter);
  const Values parts = mover.sizesOf(op.getSrc());
  const Values sizes = llvm::map_to_vector(op.getReassociationIndices(), [&](const auto& group) {
    Values factors;
    Value size;
    for (const int64_t part : group)
      size = createProduct(mover, op.getLoc(), size, factors.emplace_back(parts[part]));
    if (factors.size() > 1)
      cf::AssertOp::create(mover, createFitsBits(mover, factors, 63),
                           "the dimensions that this reshape joins have 2^63 or more places");
    return size;
  });
  return mover.finish(mover.reshape(op.getSrc(), sizes, op.getType()));
}

LogicalResult reshape(tensor::ReshapeOp op, PatternRewriter& rewriter) {
  if (!Mover::serves(op))
    return failure();
  Mover mover(op, rewriter);
  return mover.finish(
      mover.reshape(op.getSource(), sizesFromShapeOperand(mover, op), op.getType()));
}

}  // namespace

void addSlicePatterns(RewritePatternSet& patterns) {
  patterns.add(extractSlice).add(insertSlice);
  patterns.add(expand).add(collapse).add(reshape);
  patterns.add(+[](tensor::ConcatOp op, PatternRewriter& rewriter) {
    return concatenate(op, op.getDim(), rewriter);
  });
  patterns.add(+[](sparse_tensor::ConcatenateOp op, PatternRewriter& rewriter) {
    return concatenate(op, op.getDimension(), rewriter);
  });
}

}  // namespace spargo::compiler
