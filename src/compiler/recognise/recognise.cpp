#include "compiler/builders.h"
#include "compiler/checks/size_checks.h"
#include "compiler/passes.h"
#include "compiler/recognise/patterns.h"
#include "compiler/recognise/term.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_RECOGNISE
#include "compiler/passes.h.inc"

namespace {

/// The runtime copies and transposes sparse tensors, and a dense tensor needs no copy.
void replaceIfCopy(RewriterBase& rewriter, linalg::GenericOp op) {
  const std::optional<Rearrangement> copy = matchRearrangement(op.getResult(0));
  if (!copy || copy->term.isScaled() || copy->factor().conjugated || copy->factor().lossy)
    return;
  const auto type = cast<RankedTensorType>(op.getType(0));
  if (getElementTypeOrSelf(copy->source()) != type.getElementType() ||
      (!isSparse(copy->source().getType()) && (copy->transposes() || isSparse(type))))
    return;
  rewriter.setInsertionPoint(op);
  buildSizeChecks(rewriter, op);
  if (copy->transposes())
    rewriter.replaceOpWithNewOp<TransposeOp>(op, type, copy->source(), copy->permutation);
  else
    rewriter.replaceOp(op, createConversion(rewriter, op.getLoc(), copy->source(), type));
}

struct Recognise : impl::RecogniseBase<Recognise> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    addContractionPatterns(patterns);
    addOrderingPatterns(patterns);
    addMaskPatterns(patterns);
    addFoldingPatterns(patterns);
    getContext().getLoadedDialect<SpargoDialect>()->getCanonicalizationPatterns(patterns);
    tensor::DimOp::getCanonicalizationPatterns(patterns, &getContext());
    (void)applyPatternsGreedily(
        getOperation(), std::move(patterns),
        GreedyRewriteConfig().setUseTopDownTraversal().setRegionSimplificationLevel(
            GreedySimplifyRegionLevel::Normal));

    IRRewriter rewriter(&getContext());
    getOperation().walk([&](linalg::GenericOp op) {
      if (op->hasAttr(kDense24Attr)) {
        op.emitError() << "DENSE24 needs a product of two dense matrices, but this is none: "
                       << whyNoContraction(op);
        return signalPassFailure();
      }
      if (!op.hasPureTensorSemantics() || op.getNumResults() == 0)
        return;
      if (op.getNumReductionLoops() == 0)
        return replaceIfCopy(rewriter, op);
      if (op.getNumDpsInputs() > 1 && llvm::any_of(op.getOperandTypes(), isSparse))
        op->setAttr(kReasonAttr, rewriter.getStringAttr("not a product: " + whyNoContraction(op)));
    });
  }
};

}  // namespace
}  // namespace spargo::compiler
