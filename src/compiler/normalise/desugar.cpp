#include "compiler/builders.h"
#include "compiler/normalise/loops.h"
#include "compiler/normalise/structure.h"
#include "compiler/passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_DESUGAR
#include "compiler/passes.h.inc"

namespace {

LogicalResult allocToEmpty(bufferization::AllocTensorOp op, PatternRewriter& rewriter) {
  if (op.getCopy())
    rewriter.replaceOp(op, op.getCopy());
  else
    rewriter.replaceOpWithNewOp<tensor::EmptyOp>(op, op.getType(), op.getDynamicSizes());
  return success();
}

LogicalResult splatToFill(tensor::SplatOp op, PatternRewriter& rewriter) {
  const Value empty =
      tensor::EmptyOp::create(rewriter, op.getLoc(), op.getType(), op.getDynamicSizes());
  rewriter.replaceOpWithNewOp<linalg::FillOp>(op, op.getInput(), empty);
  return success();
}

LogicalResult eraseDealloc(bufferization::DeallocTensorOp op, PatternRewriter& rewriter) {
  rewriter.eraseOp(op);
  return success();
}

LogicalResult materialiseToSource(bufferization::MaterializeInDestinationOp op,
                                  PatternRewriter& rewriter) {
  if (!op.getResult())
    return failure();
  rewriter.replaceOpWithNewOp<tensor::CastOp>(op, op.getResult().getType(), op.getSource());
  return success();
}

/// The runtime builds a tensor from its insertions when it is next used.
LogicalResult loadToSource(sparse_tensor::LoadOp op, PatternRewriter& rewriter) {
  rewriter.replaceOp(op, op.getTensor());
  return success();
}

LogicalResult denyRuntimeLibrary(sparse_tensor::HasRuntimeLibraryOp op, PatternRewriter& rewriter) {
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, rewriter.getBoolAttr(false));
  return success();
}

LogicalResult reorderToConvert(sparse_tensor::ReorderCOOOp op, PatternRewriter& rewriter) {
  rewriter.replaceOpWithNewOp<ConvertOp>(op, op.getType(), op.getInputCoo());
  return success();
}

/// A sparse literal goes straight to its format, as its dense form may not fit in memory.
LogicalResult convertToSpargo(sparse_tensor::ConvertOp op, PatternRewriter& rewriter) {
  Value source = op.getSource();
  SparseElementsAttr literal;
  if (isSparse(op.getType()) && matchPattern(withoutCasts(source), m_Constant(&literal))) {
    const auto type = cast<RankedTensorType>(literal.getType())
                          .cloneWithEncoding(cast<RankedTensorType>(op.getType()).getEncoding());
    source = arith::ConstantOp::create(
        rewriter, op.getLoc(),
        SparseElementsAttr::get(type, literal.getIndices(), literal.getValues()));
  }
  if (source.getType() == op.getType())
    rewriter.replaceOp(op, source);
  else
    rewriter.replaceOpWithNewOp<ConvertOp>(op, op.getType(), source);
  return success();
}

/// A vector is read from the dense form of just the part of a sparse tensor that it covers.
LogicalResult readWindowOfSparse(vector::TransferReadOp op, PatternRewriter& rewriter) {
  if (!isSparse(op.getBase().getType()))
    return failure();
  if (auto mask = dyn_cast<vector::MaskOp>(op->getParentOp()))
    rewriter.setInsertionPoint(mask);
  Mover mover(op, rewriter);
  ArithBuilder arithmetic(mover, op.getLoc());
  Mover::Values sizes = mover.sizesOf(op.getBase());
  const Value zero = mover.index(0);
  for (auto [dimension, size, first] : llvm::enumerate(sizes, op.getIndices())) {
    const auto along = op.getPermutationMap().getResultPosition(mover.getAffineDimExpr(dimension));
    const Value left = arith::MaxSIOp::create(mover, arithmetic.sub(size, first), zero);
    size = arith::MinSIOp::create(mover, left,
                                  mover.index(along ? op.getVectorType().getDimSize(*along) : 1));
  }
  const auto dense = Mover::openType(op.getBase().getType(), sizes.size()).dropEncoding();
  const Value window = mover.slice(op.getBase(), op.getIndices(), sizes,
                                   Mover::Values(sizes.size(), mover.index(1)), dense);
  rewriter.modifyOpInPlace(op, [&] {
    op.getBaseMutable().assign(window);
    op.getIndicesMutable().assign(Mover::Values(sizes.size(), zero));
  });
  return success();
}

LogicalResult selectToIf(arith::SelectOp op, PatternRewriter& rewriter) {
  if (!isTensor(op.getType()) || isTensor(op.getCondition().getType()))
    return failure();
  rewriter.replaceOp(op, createChoice(
                             rewriter, op.getLoc(), op.getCondition(),
                             [&](OpBuilder&) { return op.getTrueValue(); }, op.getFalseValue()));
  return success();
}

LogicalResult bitcastToElementwise(tensor::BitcastOp op, PatternRewriter& rewriter) {
  auto from = dyn_cast<RankedTensorType>(op.getSource().getType());
  const Type element = op.getType().getElementType();
  if (!from || isSparse(from) || op.getType() != from.clone(element) ||
      !element.isSignlessIntOrFloat() || !from.getElementType().isSignlessIntOrFloat())
    return failure();
  rewriter.replaceOpWithNewOp<arith::BitcastOp>(op, op.getType(), op.getSource());
  return success();
}

LogicalResult decomposeSoftmax(linalg::SoftmaxOp op, PatternRewriter& rewriter) {
  if (!op.hasPureTensorSemantics())
    return failure();
  const FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
  if (succeeded(results))
    rewriter.replaceOp(op, *results);
  return results;
}

/// A slice is a copy here, so its type need not say where it came from.
void forgetSlices(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement(
      [](sparse_tensor::SparseTensorEncodingAttr encoding) { return encoding.withoutDimSlices(); });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

/// MLIR takes two reads of one path for the same, though the file may be written between them.
void tellReadsApart(ModuleOp module) {
  int64_t reads = 0;
  module.walk([&](sparse_tensor::NewOp op) {
    op->setAttr("spargo.read", Builder(op).getI64IntegerAttr(reads++));
  });
}

WalkResult refuseUnsupported(Operation* op) {
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op);
      softmax && !isa<FloatType>(getElementTypeOrSelf(softmax.getInput())))
    return op->emitError("a softmax needs elements of a real floating-point type");
  if (auto loop = dyn_cast<sparse_tensor::ForeachOp>(op);
      loop && loop.getOrder() && !loop.getOrder()->isPermutation())
    return op->emitError("unsupported: the order of a foreach must be a permutation");
  if (isa<sparse_tensor::ToSliceOffsetOp, sparse_tensor::ToSliceStrideOp>(op))
    return op->emitError("unsupported: a slice is a copy, and knows no offset or stride");
  return WalkResult::advance();
}

struct Desugar : impl::DesugarBase<Desugar> {
  void runOnOperation() override {
    if (getOperation().walk(refuseUnsupported).wasInterrupted())
      return signalPassFailure();
    forgetSlices(getOperation());
    tellReadsApart(getOperation());
    RewritePatternSet patterns(&getContext());
    patterns.add(splatToFill)
        .add(allocToEmpty)
        .add(eraseDealloc)
        .add(materialiseToSource)
        .add(loadToSource);
    patterns.add(denyRuntimeLibrary).add(reorderToConvert).add(convertToSpargo);
    patterns.add(castAcrossFormats).add(selectToIf).add(bitcastToElementwise);
    addLoopPatterns(patterns);
    vector::populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
    patterns.add(decomposeSoftmax).add(readWindowOfSparse);
    addSlicePatterns(patterns);
    addGeneratingPatterns(patterns);
    addIndexingPatterns(patterns);
    addPackingPatterns(patterns);
    const auto config = GreedyRewriteConfig().enableFolding(false).setRegionSimplificationLevel(
        GreedySimplifyRegionLevel::Disabled);
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns), config)))
      signalPassFailure();
  }
};

}  // namespace
}  // namespace spargo::compiler
