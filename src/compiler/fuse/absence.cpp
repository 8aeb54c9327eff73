#include "compiler/fuse/absence.h"

#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {

bool yieldsAbsence(linalg::GenericOp op) {
  DenseSet<Value> mayBeAbsent;
  for (OpOperand& operand : op->getOpOperands())
    if (isSparse(operand.get().getType()))
      mayBeAbsent.insert(op.getMatchingBlockArgument(&operand));
  const auto readsAbsent = [&](Operation* reader) {
    const bool reads = llvm::any_of(reader->getOperands(),
                                    [&](Value value) { return mayBeAbsent.contains(value); });
    return reads ? WalkResult::interrupt() : WalkResult::advance();
  };
  for (Operation& step : op.getBody()->without_terminator()) {
    auto unary = dyn_cast<sparse_tensor::UnaryOp>(step);
    const bool fills =
        unary && !unary.getPresentRegion().empty() && !unary.getAbsentRegion().empty();
    if (!fills && step.walk(readsAbsent).wasInterrupted())
      mayBeAbsent.insert_range(step.getResults());
  }
  return readsAbsent(op.getBody()->getTerminator()).wasInterrupted();
}

void yieldZeroIfAbsent(RewriterBase& rewriter, linalg::GenericOp map) {
  if (!yieldsAbsence(map))
    return;
  const Location location = map.getLoc();
  Operation* yield = map.getBody()->getTerminator();
  const Value element = yield->getOperand(0);
  rewriter.setInsertionPoint(map);
  const Value zero = createZero(rewriter, location, element.getType());
  rewriter.setInsertionPoint(yield);
  auto filled = sparse_tensor::UnaryOp::create(rewriter, location, element.getType(), element);
  Block* present =
      rewriter.createBlock(&filled.getPresentRegion(), {}, element.getType(), location);
  sparse_tensor::YieldOp::create(rewriter, location, present->getArgument(0));
  rewriter.createBlock(&filled.getAbsentRegion());
  sparse_tensor::YieldOp::create(rewriter, location, zero);
  rewriter.modifyOpInPlace(yield, [&] { yield->setOperand(0, filled); });
}

}  // namespace spargo::compiler
