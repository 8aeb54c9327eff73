#include "compiler/analysis/absence.h"

#include <limits>

#include "compiler/analysis/evaluator.h"
#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// Evaluates a body on unknown values, in a block that is then thrown away.
class Trial {
public:
  explicit Trial(Location location) : location_(location), builder_(location.getContext()) {
    builder_.setInsertionPointToStart(&scratch_);
  }

  /// A running value is unknown too, but does not count as varying.
  Element element(const Assumption& assumption, Type type, bool isRunning) {
    if (assumption.isAbsent)
      return {};
    if (assumption.uniform && !isRunning)
      return assumption.uniform;
    const Value value = isRunning ? scratch_.addArgument(type, location_) : unknown(type);
    if (!assumption.source)
      return value;
    const Value stored = unknown(builder_.getI1Type());
    if (*assumption.source >= std::numeric_limits<SourceSet>::digits)
      return {value, Presence::where(stored)};
    return evaluator.entryOf(*assumption.source, value, stored);
  }

  /// The values that differ from one iteration to the next, of all that have been evaluated.
  const DenseSet<Value>& findVarying() {
    const auto varies = [&](Operation* op) {
      return isa<tensor::ExtractOp>(op) ||
                     llvm::any_of(op->getOperands(),
                                  [&](Value operand) { return varying_.contains(operand); })
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    };
    for (Operation& op : scratch_)
      if (op.walk(varies).wasInterrupted())
        varying_.insert_range(op.getResults());
    return varying_;
  }

private:
  Value unknown(Type type) { return *varying_.insert(scratch_.addArgument(type, location_)).first; }

  Location location_;
  Block scratch_;
  OpBuilder builder_;
  DenseSet<Value> varying_;
  std::function<Value(unsigned)> anyIndex_ = [this](unsigned) {
    return unknown(builder_.getIndexType());
  };

public:
  Evaluator evaluator{builder_, anyIndex_};
};

}  // namespace

bool vanishesWithout(Value value, ArrayRef<Value> absent, ArrayRef<Value> sparse) {
  Trial trial(value.getLoc());
  Block& block = *value.getParentBlock();
  Elements arguments;
  for (const BlockArgument argument : block.getArguments()) {
    Assumption assumption{.isAbsent = llvm::is_contained(absent, argument)};
    if (const auto* found = llvm::find(sparse, argument); found != sparse.end())
      assumption.source = found - sparse.begin();
    arguments.push_back(trial.element(assumption, argument.getType(), /*isRunning=*/false));
  }
  trial.evaluator.evaluate(block, arguments);
  return trial.evaluator.lookup(value).presence.isNever();
}

bool storesPadding(Value tensor) {
  const auto encoding = sparse_tensor::getSparseTensorEncoding(tensor.getType());
  return !encoding || isDenseLT(encoding.getLvlTypes().back()) ||
         isNOutOfMLT(encoding.getLvlTypes().back());
}

Assumption Assumption::byType(OpOperand& operand) {
  return isSparse(operand.get().getType()) ? storedBy(operand.getOperandNumber()) : present();
}

SmallVector<Outcome, 1> findOutcomes(linalg::GenericOp op, Assumptions assume) {
  const auto isRunning = [&](OpOperand& operand) {
    return op.isDpsInit(&operand) && !op.getMatchingIndexingMap(&operand).isPermutation();
  };
  Trial trial(op.getLoc());
  Elements arguments;
  for (OpOperand& operand : op->getOpOperands())
    arguments.push_back(trial.element(
        assume(operand), op.getMatchingBlockArgument(&operand).getType(), isRunning(operand)));
  const Elements results = trial.evaluator.evaluate(*op.getBody(), arguments);
  const DenseSet<Value>& varying = trial.findVarying();

  SmallVector<Outcome, 1> outcomes;
  for (auto [result, out] : llvm::zip(results, op.getDpsInitsMutable()))
    outcomes.push_back(
        {.presence = {nullptr, result.presence.possible, result.presence.certain},
         .isUnchanged = isRunning(out) && result.value == arguments[out.getOperandNumber()].value,
         .isUniform = !varying.contains(result.value)});
  return outcomes;
}

bool doesNothing(linalg::GenericOp op, Assumptions assume) {
  const bool reduces = op.getNumReductionLoops() > 0;
  return llvm::all_of(findOutcomes(op, assume), [&](const Outcome& outcome) {
    return reduces ? outcome.isUnchanged : outcome.presence.isNever();
  });
}

bool yieldsAbsence(linalg::GenericOp op) {
  return !llvm::all_of(findOutcomes(op, Assumption::byType),
                       [](const Outcome& outcome) { return outcome.presence.isAlways(); });
}

}  // namespace spargo::compiler
