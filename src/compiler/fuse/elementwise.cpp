#include <bit>

#include "compiler/analysis/absence.h"
#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"
#include "compiler/fuse/conditions.h"
#include "compiler/passes.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_FUSEELEMENTWISE
#include "compiler/passes.h.inc"

namespace {

/// Lets a map read its `outs` as inputs and write to new tensors, since only inputs can be fused.
/// The launch still works in place.
void detachDestinations(RewriterBase& rewriter, linalg::GenericOp op) {
  rewriter.setInsertionPoint(op);
  SmallVector<Value> inputs = op.getDpsInputs(), destinations;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  Block* body = op.getBody();
  for (OpOperand& out : op.getDpsInitsMutable()) {
    destinations.push_back(createEmptyLike(rewriter, op.getLoc(), out.get(),
                                           cast<RankedTensorType>(out.get().getType())));
    BlockArgument old =
        body->getArgument(out.getOperandNumber() + inputs.size() - op.getNumDpsInputs());
    if (old.use_empty())
      continue;
    maps.insert(maps.begin() + inputs.size(), op.getMatchingIndexingMap(&out));
    old.replaceAllUsesWith(body->insertArgument(inputs.size(), old.getType(), old.getLoc()));
    inputs.push_back(out.get());
  }
  op.getInputsMutable().assign(inputs);
  op.getOutputsMutable().assign(destinations);
  op.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps));
}

/// Makes a map yield for this result just what its tensor would hold, as a value that no fold can
/// look behind. Otherwise `(A + B) - B` of integers would lose B's entries, and a dense zero become
/// absent.
void sealResult(RewriterBase& rewriter, OpResult result) {
  const OpBuilder::InsertionGuard guard(rewriter);
  auto map = cast<linalg::GenericOp>(result.getOwner());
  const Location location = map.getLoc();
  OpOperand& yielded = *map.getMatchingYieldValue(map.getDpsInitOperand(result.getResultNumber()));
  const Type type = yielded.get().getType();
  rewriter.setInsertionPoint(yielded.getOwner());
  auto sealed = sparse_tensor::UnaryOp::create(rewriter, location, type, yielded.get());
  Block* present = rewriter.createBlock(&sealed.getPresentRegion(), {}, type, location);
  sparse_tensor::YieldOp::create(rewriter, location, present->getArgument(0));
  if (!isSparse(result.getType())) {
    rewriter.setInsertionPoint(map);
    const Value zero = createZero(rewriter, location, type);
    rewriter.createBlock(&sealed.getAbsentRegion());
    sparse_tensor::YieldOp::create(rewriter, location, zero);
  }
  rewriter.modifyOpInPlace(yielded.getOwner(), [&] { yielded.set(sealed); });
}

bool isUsedOnlyBy(Operation* producer, Operation* consumer) {
  return llvm::all_of(producer->getUsers(), [&](Operation* user) { return user == consumer; });
}

/// Whether the op needs this dense operand only where a sparse one has entries.
bool readsUnderMask(OpOperand& operand) {
  auto op = dyn_cast<linalg::GenericOp>(operand.getOwner());
  return op && op.isDpsInput(&operand) && !isSparse(operand.get().getType()) &&
         op.getMatchingIndexingMap(&operand).isPermutation() && findMask(op, operand);
}

/// Whether a dense map is cheaper to compute for each of its users, at their masks' entries.
bool isOnlyReadUnderMasks(linalg::GenericOp producer) {
  return producer.getNumResults() == 1 && llvm::all_of(producer->getUses(), readsUnderMask);
}

/// Whether the consumer keeps its kernel, and its entries, if it drops those of `filtered` itself.
bool canTakeOverFilter(const Schedule& consumer, Value filtered) {
  linalg::GenericOp op = consumer.op;
  if (storesPadding(filtered))
    return false;
  return !isSparse(op.getType(0)) || (isMap(consumer) && op.getNumResults() == 1);
}

bool paysToFuse(const Schedule& producer, const Schedule& consumer, OpOperand& operand) {
  linalg::GenericOp from = producer.op, into = consumer.op;
  if (!isMap(producer) || from->getBlock() != into->getBlock())
    return false;
  const bool alone = isUsedOnlyBy(from, into);
  const bool visitedOnce = into.getMatchingIndexingMap(&operand).isPermutation();
  if (isOnlyReadUnderMasks(from))
    return true;
  if (const SourceSet sparse = sparseSources(producer)) {
    if (producer.filters && !canTakeOverFilter(consumer, operand.get()))
      return false;
    // Which entries are absent must not change, as it would if a dense result's zeros became so.
    const auto encoding = sparse_tensor::getSparseTensorEncoding(operand.get().getType());
    return alone && visitedOnce && std::has_single_bit(sparse) && producer.driver &&
           encoding == sparse_tensor::getSparseTensorEncoding(
                           producer.sources[*producer.driver].tensor.getType());
  }
  if (alone)
    return visitedOnce || producer.sources.empty() || from.getNumLoops() == 0;
  // The fused kernel then stores the producer's results too, so it must be a dense map.
  return visitedOnce && !consumer.reduces && !consumer.driver && otherUsersComeAfter(from, into);
}

/// Whether a dense function of sparse operands, such as `exp(A)`, can go unstored.
bool canStreamDense(const Schedule& producer, const Schedule& consumer, OpOperand& operand) {
  linalg::GenericOp from = producer.op, into = consumer.op;
  return sparseSources(producer) != 0 && isMap(producer) && from->getBlock() == into->getBlock() &&
         isUsedOnlyBy(from, into) && into.getMatchingIndexingMap(&operand).isPermutation() &&
         !isSparse(operand.get().getType()) && !isSparse(into.getType(0));
}

struct FuseProducer : OpRewritePattern<linalg::GenericOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(linalg::GenericOp op, PatternRewriter& rewriter) const override {
    std::optional<Schedule> consumer;
    for (OpOperand* operand : op.getDpsInputOperands()) {
      if (!linalg::areElementwiseOpsFusable(operand))
        continue;
      if (!consumer)
        consumer = kernelSchedule(op);
      const std::optional<Schedule> producer = kernelSchedule(operand->get().getDefiningOp());
      if (!consumer || !producer || !fitsOneKernel(*producer, *consumer))
        continue;
      if (!paysToFuse(*producer, *consumer, *operand) &&
          !canStreamDense(*producer, *consumer, *operand))
        continue;
      linalg::GenericOp from = producer->op;
      if (!isUsedOnlyBy(from, op) && isOnlyReadUnderMasks(from)) {
        const Value own = rewriter.clone(*from)->getResult(0);
        rewriter.modifyOpInPlace(op, [&] { op->replaceUsesOfWith(from.getResult(0), own); });
        return success();
      }
      if (sparseSources(*producer) != 0 || sparseSources(*consumer) != 0 ||
          yieldsAbsence(producer->op))
        sealResult(rewriter, cast<OpResult>(operand->get()));
      return fuse(rewriter, *operand);
    }
    return rewriter.notifyMatchFailure(op, "no input comes from a map that is worth fusing");
  }

  static LogicalResult fuse(PatternRewriter& rewriter, OpOperand& operand) {
    Operation* producer = operand.get().getDefiningOp();
    Operation* consumer = operand.getOwner();
    FailureOr<linalg::ElementwiseOpFusionResult> fused =
        linalg::fuseElementwiseOps(rewriter, &operand);
    if (failed(fused))
      return failure();
    for (auto [old, replacement] : fused->replacements) {
      const bool ofProducer = old.getDefiningOp() == producer;
      rewriter.replaceUsesWithIf(old, replacement, [&](OpOperand& use) {
        return !ofProducer || (use.getOwner() != fused->fusedOp && use.getOwner() != consumer);
      });
    }
    rewriter.eraseOp(consumer);
    return success();
  }
};

struct FuseElementwise : impl::FuseElementwiseBase<FuseElementwise> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](linalg::GenericOp op) {
      if (const std::optional<Schedule> schedule = kernelSchedule(op); schedule && isMap(*schedule))
        detachDestinations(rewriter, op);
    });
    RewritePatternSet patterns(&getContext());
    patterns.add<FuseProducer>(&getContext());
    tensor::DimOp::getCanonicalizationPatterns(patterns, &getContext());
    linalg::populateEraseUnusedOperandsAndResultsPatterns(patterns);
    // Whatever is not fused when this gives up still runs, in a kernel of its own.
    (void)applyPatternsGreedily(
        getOperation(), std::move(patterns),
        GreedyRewriteConfig().setUseTopDownTraversal().setRegionSimplificationLevel(
            GreedySimplifyRegionLevel::Disabled));
  }
};

}  // namespace
}  // namespace spargo::compiler
