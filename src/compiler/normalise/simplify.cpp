#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"
#include "compiler/passes.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_SIMPLIFY
#include "compiler/passes.h.inc"

namespace {

/// Canonicalisation patterns of MLIR that would do harm here.
constexpr StringLiteral kUnwanted[] = {
    // These move casts about, and so turn an error that names two operands into a failed cast, or
    // fix the size of a tensor that a loop grows.
    "FoldTensorCastConsumerOp",
    "FoldTensorCastProducerOp",
    "ForOpTensorCastFolder",
    "InferStaticShapeOfOperands",
    "ReplaceEmptyTensorStaticShapeDims",
    // Ownership follows branches, which a select has none of.
    "ConvertTrivialIfToSelect",
    // They would round once where the program rounds twice.
    "TruncFSIToFPToSIToFP",
    "TruncFUIToFPToUIToFP",
    // It would miss a store to the buffer.
    "LoadOfToBuffer",
    // A dense copy of a sparse tensor is no tensor.cast of it. Recognition folds copies.
    "EraseIdentityLinalgOp",
};

/// A map that has folded to zero, as `0 * A` of integers does, gives a sparse result no entries.
LogicalResult dropZeroMap(linalg::GenericOp op, PatternRewriter& rewriter) {
  if (op.getNumResults() != 1 || !isSparse(op.getType(0)) || !op.isAllParallelLoops() ||
      !op.getIndexingMapsArray().back().isPermutation() || !llvm::hasSingleElement(*op.getBody()) ||
      !isConstantZero(op.getBody()->front().getOperand(0)))
    return failure();
  rewriter.replaceOp(op, createEmptyLike(rewriter, op.getLoc(), op.getOutputs().front(),
                                         cast<RankedTensorType>(op.getType(0))));
  return success();
}

struct Simplify : impl::SimplifyBase<Simplify> {
  LogicalResult initialize(MLIRContext* context) override {
    RewritePatternSet all(context);
    for (Dialect* dialect : context->getLoadedDialects())
      dialect->getCanonicalizationPatterns(all);
    for (const RegisteredOperationName op : context->getRegisteredOperations())
      op.getCanonicalizationPatterns(all, context);
    llvm::erase_if(all.getNativePatterns(), [](const auto& pattern) {
      return llvm::any_of(kUnwanted,
                          [&](StringRef name) { return pattern->getDebugName().contains(name); });
    });
    // Some of MLIR's patterns refine a type without its encoding, and cast to that.
    all.add(castAcrossFormats);
    all.add(dropZeroMap);
    patterns = std::move(all);
    return success();
  }

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    const auto config = GreedyRewriteConfig().setUseTopDownTraversal().setRegionSimplificationLevel(
        GreedySimplifyRegionLevel::Normal);
    // Each round can only expose so much to the next, and stopping early is harmless.
    constexpr int kMostRounds = 4;
    bool changed = true;
    for (int round = 0; round < kMostRounds && changed; ++round) {
      (void)applyPatternsGreedily(getOperation(), patterns, config);
      DominanceInfo dominance;
      changed = false;
      eliminateCommonSubExpressions(rewriter, dominance, getOperation(), &changed);
    }
  }

  FrozenRewritePatternSet patterns;
};

}  // namespace
}  // namespace spargo::compiler
