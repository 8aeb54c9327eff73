#include "compiler/generate/presence.h"

#include "compiler/dialect/dialect.h"
#include "compiler/generate/body.h"

using namespace mlir;

namespace spargo::compiler {

SmallVector<Outcome> outcomesWith(const Schedule& schedule, SourceSet present) {
  linalg::GenericOp op = schedule.op;
  Block scratch;
  OpBuilder builder(op.getContext());
  builder.setInsertionPointToStart(&scratch);

  DenseSet<Value> varying;
  const auto unknown = [&](Type type, bool varies) -> Value {
    const Value value = scratch.addArgument(type, op.getLoc());
    if (varies)
      varying.insert(value);
    return value;
  };
  SmallVector<Value> arguments;
  const unsigned inputs = op.getNumDpsInputs();
  for (auto [number, argument] : llvm::enumerate(schedule.arguments)) {
    const Type type = op.getBody()->getArgument(number).getType();
    const bool sparse = isSparse(op->getOperand(number).getType());
    const bool running = number >= inputs && schedule.accumulates(number - inputs);
    const bool absent = sparse && !(argument.source && (present >> *argument.source & 1) != 0);
    if (absent)
      arguments.emplace_back();
    else
      arguments.push_back(argument.uniform && !running ? argument.uniform
                                                       : unknown(type, !running));
  }
  const SmallVector<Value> results = emitBody(
      builder, op, arguments, [&](unsigned) { return unknown(builder.getIndexType(), true); });

  for (Operation& emitted : scratch) {
    const WalkResult uses = emitted.walk([&](Operation* nested) {
      const bool varies = isa<tensor::ExtractOp>(nested) ||
                          llvm::any_of(nested->getOperands(),
                                       [&](Value operand) { return varying.contains(operand); });
      return varies ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (uses.wasInterrupted())
      varying.insert_range(emitted.getResults());
  }

  SmallVector<Outcome> outcomes;
  for (auto [number, result] : llvm::enumerate(results)) {
    if (!result)
      outcomes.push_back(Outcome::Absent);
    else if (schedule.accumulates(number) && result == arguments[inputs + number])
      outcomes.push_back(Outcome::Unchanged);
    else
      outcomes.push_back(varying.contains(result) ? Outcome::Varying : Outcome::Uniform);
  }
  return outcomes;
}

SourceSet sparseSources(const Schedule& schedule) {
  SourceSet set = 0;
  for (auto [number, source] : llvm::enumerate(schedule.sources))
    set |= SourceSet{source.isSparse} << number;
  return set;
}

SmallVector<SourceSet> subsetsOf(SourceSet set) {
  SmallVector<SourceSet> subsets = {0};
  while (subsets.back() != set)
    subsets.push_back((subsets.back() - set) & set);
  return subsets;
}

}  // namespace spargo::compiler
