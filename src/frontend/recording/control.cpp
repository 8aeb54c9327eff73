// The ops with regions: "while", "for" and "if".

#include "frontend/recording/builder.h"

using namespace mlir;

namespace spargo::frontend {
namespace {

Builts withValues(ArrayRef<Built> like, ValueRange values) {
  Builts built;
  for (const auto [model, value] : llvm::zip(like, values))
    built.push_back({value, model.operand});
  return built;
}

/// Lets the caller interrupt a loop that has no op on tensors.
void poll(RecordingBuilder& builder) {
  constexpr StringLiteral kPoll = "spargoPoll";
  if (!builder.module->lookupSymbol(kPoll)) {
    const OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(builder.module->getBody());
    func::FuncOp::create(builder, kPoll, builder.getFunctionType({}, {})).setPrivate();
  }
  func::CallOp::create(builder, kPoll, TypeRange());
}

/// Fills a region with a block that ends in scf.yield, and returns what that yields.
Builts buildYielding(RecordingBuilder& builder, const RecordedBlock& recorded, Region& region,
                     ArrayRef<Built> arguments, bool polls) {
  const OpBuilder::InsertionGuard guard(builder);
  region.getBlocks().clear();
  Block* block = builder.createBlock(&region);
  if (polls)
    poll(builder);
  Builts results = builder.buildBlock(recorded, block, arguments);
  scf::YieldOp::create(builder, valuesOf(results));
  return results;
}

}  // namespace

Builts buildWhile(RecordingBuilder& builder, const RecordedOp& op, ArrayRef<Built> operands) {
  const SmallVector<Value> starts = valuesOf(operands);
  auto loop = scf::WhileOp::create(builder, ValueRange(starts).getTypes(), starts);
  buildYielding(builder, op.regions.at(1), loop.getAfter(), operands, /*polls=*/true);

  const OpBuilder::InsertionGuard guard(builder);
  Block* test = builder.createBlock(&loop.getBefore());
  const Builts holds = builder.buildBlock(op.regions.at(0), test, operands);
  scf::ConditionOp::create(builder, holds.front().value, test->getArguments());
  return withValues(operands, loop.getResults());
}

Builts buildFor(RecordingBuilder& builder, const RecordedOp& op, ArrayRef<Built> operands) {
  const ArrayRef<Built> starts = operands.drop_front(2);
  auto loop = scf::ForOp::create(builder, operands[0].value, operands[1].value,
                                 arith::ConstantIntOp::create(builder, 1, 64), valuesOf(starts));
  // The count is of the upper bound's type.
  buildYielding(builder, op.regions.at(0), loop.getRegion(), operands.drop_front(), /*polls=*/true);
  return withValues(starts, loop.getResults());
}

Builts buildIf(RecordingBuilder& builder, const RecordedOp& op, ArrayRef<Built> operands) {
  // The op cannot be made before the types of its results are known.
  auto draft = scf::IfOp::create(builder, TypeRange(), operands.front().value);
  const Builts results =
      buildYielding(builder, op.regions.at(0), draft.getThenRegion(), {}, /*polls=*/false);
  buildYielding(builder, op.regions.at(1), draft.getElseRegion(), {}, /*polls=*/false);
  auto choice =
      scf::IfOp::create(builder, draft.thenYield().getOperandTypes(), operands.front().value);
  choice.getThenRegion().takeBody(draft.getThenRegion());
  choice.getElseRegion().takeBody(draft.getElseRegion());
  draft.erase();
  return withValues(results, choice.getResults());
}

}  // namespace spargo::frontend
