// Folds the ops that make a product's operands into its flags and scales.

#include "compiler/builders.h"
#include "compiler/recognise/patterns.h"
#include "compiler/recognise/products.h"
#include "compiler/recognise/term.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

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
  if (isa<SddmmOp, MaskedSpgemmOp>(op) || op.getScaleOut() || !startsFromZero(op.getOut()) ||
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

/// The one number by which the op multiplies its tensor, or null for 1. It has at most one that is
/// not free.
Value buildOnlyScale(OpBuilder& builder, const Term& term) {
  const ArrayRef<TermScale> bound = term.boundScales();
  const Value free = term.buildFreeScale(builder);
  return createProduct(builder, term.op->getLoc(), free,
                       bound.empty() ? Value() : term.build(builder, bound.front()));
}

/// Whether the term's scaling and one that follows it make a single one.
bool mergesWith(const Term& term, Value later) {
  return term.boundScales().size() <= (isFreeScale(later) ? 1U : 0U);
}

bool foldScaledOut(RewriterBase& rewriter, ProductOp op) {
  const std::optional<Rearrangement> scaled = matchRearrangement(op.getOut());
  if (!scaled || op.getBeta() || !mergesWith(scaled->term, op.getScaleOut()) ||
      !op.getOut().hasOneUse() || scaled->transposes() || scaled->factor().conjugated ||
      scaled->factor().lossy || scaled->source().getType() != op.getOut().getType())
    return false;
  mergeScale(rewriter, op, op.getScaleOutMutable(), buildOnlyScale(rewriter, scaled->term));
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
  const bool converts = getElementTypeOrSelf(made->source()) != getElementTypeOrSelf(factor);
  const bool convertedAgain = getElementTypeOrSelf(factor) != getElementTypeOrSelf(op.getOut());
  // Only a conversion that loses nothing can be moved past the product's own. A scale comes before
  // both.
  if ((made->factor().lossy && convertedAgain) || (converts && scaleOf(op, side)))
    return false;

  const Term& term = made->term;
  if (term.isScaled() && !factor.hasOneUse())
    return false;
  if (term.boundScales().empty() && !convertedAgain) {
    mergeScale(rewriter, op, op.getAlphaMutable(), term.buildFreeScale(rewriter));
  } else if (term.isScaled()) {
    // The other products would scale a copy, so nothing is gained.
    if (converts || !isa<SpmvOp, SpmmOp, SddmmOp>(op) || !mergesWith(term, scaleOf(op, side)))
      return false;
    mergeScale(rewriter, op, scaleOperand(op, side), buildOnlyScale(rewriter, term));
  }
  if (made->factor().conjugated && scaleOf(op, side))
    scaleOperand(op, side).assign(
        complex::ConjOp::create(rewriter, op.getLoc(), scaleOf(op, side)));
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
