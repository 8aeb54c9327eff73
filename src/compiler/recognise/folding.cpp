// Folds the ops that make a product's operands into its flags, alpha and beta.

#include "compiler/builders.h"
#include "compiler/recognise/patterns.h"
#include "compiler/recognise/products.h"
#include "compiler/recognise/term.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

constexpr unsigned kLeft = 0, kRight = 1, kOut = 2;

bool addsToOut(ProductOp op) {
  auto sampled = dyn_cast<SddmmOp>(*op);
  return !isa<MaskedSpgemmOp>(op) && (!sampled || sampled.getSampling() == SamplingKind::Add);
}

/// The parameter that a fill overwrites for this product alone. Its memory may be where the caller
/// wants the result.
Value parameterUnderFill(ProductOp op) {
  auto fill = op.getOut().getDefiningOp<linalg::FillOp>();
  if (!fill || !fill->hasOneUse() || !isa<func::FuncOp>(op->getParentOp()) ||
      isSparse(op.getOut().getType()))
    return {};
  return dyn_cast<BlockArgument>(fill.output());
}

/// out = 0 becomes beta = 0, so that the zeros are never written.
bool foldZeroOut(RewriterBase& rewriter, ProductOp op) {
  if (isa<SddmmOp, MaskedSpgemmOp>(op) || !startsFromZero(op.getOut()) ||
      (op.overwritesOut() && isEmptyTensor(op.getOut())))
    return false;
  overwriteOut(rewriter, op);
  if (const Value parameter = parameterUnderFill(op))
    op->setOperand(kOut, parameter);
  else if (!isEmptyTensor(op.getOut()))
    op->setOperand(kOut,
                   createEmptyLike(rewriter, op.getLoc(), op.getOut(), op.getOut().getType()));
  return true;
}

bool foldScaledOut(RewriterBase& rewriter, ProductOp op) {
  const std::optional<Rearrangement> scaled = matchRearrangement(op.getOut());
  if (!scaled || !addsToOut(op) || op.overwritesOut() || !op.getOut().hasOneUse() ||
      scaled->transposes() || scaled->factor().conjugated || scaled->factor().lossy ||
      scaled->source().getType() != op.getOut().getType())
    return false;
  scaleBeta(rewriter, op, scaled->term.buildScale(rewriter));
  op->setOperand(kOut, scaled->source());
  return true;
}

void toggle(Operation* op, StringRef flag) {
  if (op->hasAttr(flag))
    op->removeAttr(flag);
  else
    op->setAttr(flag, UnitAttr::get(op->getContext()));
}

/// Whether the two store the same entries, so that one can stand for the other in this product.
bool storedAlike(ProductOp op, const Rearrangement& made, Type factor) {
  const auto from = sparse_tensor::getSparseTensorEncoding(made.source().getType());
  const auto to = sparse_tensor::getSparseTensorEncoding(factor);
  if (!from || !to || (from == to && !made.transposes()))
    return from == to;
  return !isa<Spmm24Op>(op) && to.isPermutation() && !isDenseLT(to.getLvlTypes().back());
}

bool foldFactor(RewriterBase& rewriter, ProductOp op, unsigned side) {
  const Value factor = op->getOperand(side);
  const std::optional<Rearrangement> made = matchRearrangement(withoutCasts(factor));
  if (!made || !storedAlike(op, *made, factor.getType()))
    return false;
  // Dense work that was done once outside a loop stays there. The runtime remembers sparse work.
  if (!isSparse(factor.getType()) && made->term.op->getBlock() != op->getBlock())
    return false;
  // Only a change that loses nothing can be moved past the product's own conversion.
  if (getElementTypeOrSelf(factor) != getElementTypeOrSelf(op.getOut()) &&
      (made->factor().lossy || made->term.isScaled()))
    return false;
  if (made->term.isScaled() && !factor.hasOneUse())
    return false;

  Value scale = made->term.buildScale(rewriter);
  if (scale && (side == kLeft ? op.getConjugateA() : op.getConjugateB()) &&
      isa<ComplexType>(scale.getType()))
    scale = complex::ConjOp::create(rewriter, op.getLoc(), scale);
  scaleAlpha(rewriter, op, scale);
  if (made->transposes())
    toggle(op, side == kLeft ? "transpose_a" : "transpose_b");
  if (made->factor().conjugated)
    toggle(op, side == kLeft ? "conjugate_a" : "conjugate_b");
  op->setOperand(side, made->source());
  return true;
}

/// The runtime compresses dense weights straight into the form that its 2:4 kernel reads.
bool foldCompression(ProductOp op) {
  auto pruned = dyn_cast<Spmm24Op>(*op);
  auto convert = withoutCasts(op.getA()).getDefiningOp<ConvertOp>();
  if (!pruned || !convert || pruned.getPruning() != PruningKind::None || op.getTransposeA() ||
      isSparse(convert.getSource().getType()) ||
      getElementTypeOrSelf(convert.getSource()) != getElementTypeOrSelf(convert.getType()))
    return false;
  op->setOperand(kLeft, convert.getSource());
  return true;
}

struct FoldIntoProduct : OpInterfaceRewritePattern<ProductOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(ProductOp op, PatternRewriter& rewriter) const override {
    rewriter.startOpModification(op);
    const bool folded = foldZeroOut(rewriter, op) || foldScaledOut(rewriter, op) ||
                        foldFactor(rewriter, op, kLeft) || foldFactor(rewriter, op, kRight) ||
                        foldCompression(op);
    folded ? rewriter.finalizeOpModification(op) : rewriter.cancelOpModification(op);
    return success(folded);
  }
};

}  // namespace

bool startsFromZero(Value tensor) {
  tensor = withoutCasts(tensor);
  auto fill = tensor.getDefiningOp<linalg::FillOp>();
  return isEmptyTensor(tensor) || isConstantZero(fill ? fill.value() : tensor);
}

void addFoldingPatterns(RewritePatternSet& patterns) {
  patterns.add<FoldIntoProduct>(patterns.getContext());
}

}  // namespace spargo::compiler
