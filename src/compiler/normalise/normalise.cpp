#include "compiler/abi_types.h"
#include "compiler/analysis/reductions.h"
#include "compiler/normalise/kept_dimensions.h"
#include "compiler/passes.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_NORMALISE
#include "compiler/passes.h.inc"

namespace {

/// Unlike MLIR's own generalisation, this keeps attributes such as DENSE24.
void generalise(RewriterBase& rewriter, linalg::LinalgOp op) {
  auto generic = linalg::GenericOp::create(rewriter, op.getLoc(), op->getResultTypes(),
                                           op.getDpsInputs(), op.getDpsInits(),
                                           op.getIndexingMapsArray(), op.getIteratorTypesArray());
  generic.getRegion().takeBody(op->getRegion(0));
  for (const NamedAttribute attribute : op->getDiscardableAttrs())
    if (!attribute.getName().strref().starts_with("linalg."))
      generic->setDiscardableAttr(attribute.getName(), attribute.getValue());
  // A body takes its place in the source from the op, not from the op's definition.
  generic.getBody()->walk([&](Operation* inner) {
    if (isa<UnknownLoc>(inner->getLoc()))
      inner->setLoc(op.getLoc());
  });
  rewriter.replaceOp(op, generic);
}

/// MLIR lowers these for neither the CPU nor the GPU.
void expandMath(RewriterBase& rewriter, Operation* op) {
  if (!isa<math::ClampFOp, math::IsInfOp, math::IsNormalOp>(op) ||
      !isa<FloatType>(op->getOperand(0).getType()))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  if (auto clamp = dyn_cast<math::ClampFOp>(op)) {
    const Value below = arith::MinimumFOp::create(builder, clamp.getValue(), clamp.getMax());
    return rewriter.replaceOp(op, arith::MaximumFOp::create(builder, below, clamp.getMin()));
  }
  using enum arith::CmpFPredicate;
  auto type = cast<FloatType>(op->getOperand(0).getType());
  const Value magnitude = math::AbsFOp::create(builder, op->getOperand(0));
  const auto is = [&](arith::CmpFPredicate relation, const APFloat& bound) -> Value {
    return arith::CmpFOp::create(builder, relation, magnitude,
                                 arith::ConstantFloatOp::create(builder, type, bound));
  };
  const APFloat infinity = APFloat::getInf(type.getFloatSemantics());
  if (isa<math::IsInfOp>(op))
    return rewriter.replaceOp(op, is(OEQ, infinity));
  const APFloat smallest = APFloat::getSmallestNormalized(type.getFloatSemantics());
  rewriter.replaceOp(op, arith::AndIOp::create(builder, is(OGE, smallest), is(OLT, infinity)));
}

/// A dense `outs` without values gives way to the third operand of a sparse_tensor.reduce.
void fillUndefinedStarts(linalg::GenericOp op) {
  OpBuilder builder(op);
  for (auto [result, out] : llvm::enumerate(op.getDpsInitsMutable())) {
    const sparse_tensor::ReduceOp reduce = findCustomReduction(op, result);
    if (reduce && !isSparse(out.get().getType()) && isEmptyTensor(out.get()))
      out.set(linalg::FillOp::create(builder, op.getLoc(), buildStart(builder, reduce), out.get())
                  .getResult(0));
  }
}

LogicalResult checkTensorTypes(ModuleOp module) {
  DenseSet<Type> seen;
  const auto isBad = [&](Value value) {
    if (!isa<RankedTensorType>(value.getType()) || !seen.insert(value.getType()).second)
      return false;
    const StringRef why = whyNoAbiType(value.getType());
    if (!why.empty())
      emitError(value.getLoc()) << "unsupported type " << value.getType() << ": " << why;
    return !why.empty();
  };
  const WalkResult walked = module.walk([&](Operation* op) {
    return llvm::any_of(op->getOperands(), isBad) || llvm::any_of(op->getResults(), isBad)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return failure(walked.wasInterrupted());
}

struct Normalise : impl::NormaliseBase<Normalise> {
  void runOnOperation() override {
    if (failed(checkTensorTypes(getOperation())))
      return signalPassFailure();
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](Operation* op) { expandMath(rewriter, op); });
    getOperation().walk([&](linalg::LinalgOp op) {
      if (!op.hasPureTensorSemantics() || isa<linalg::GenericOp>(op))
        return;
      auto fill = dyn_cast<linalg::FillOp>(*op);
      if (fill && !isSparse(fill.output().getType()))
        return;
      rewriter.setInsertionPoint(op);
      if (fill && isConstantZero(fill.value()))
        rewriter.replaceOp(op, createEmptyLike(rewriter, op.getLoc(), fill.output(),
                                               cast<RankedTensorType>(fill.output().getType())));
      else
        generalise(rewriter, op);
    });
    getOperation().walk(fillUndefinedStarts);
    getOperation().walk(dropKeptDimensions);
  }
};

}  // namespace
}  // namespace spargo::compiler
