// The evaluator's share of ops with regions: those of sparse_tensor, and scf.if.

#include "compiler/analysis/evaluator.h"
#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

Element asPresent(const Element& element) { return {element.value, Presence::always()}; }

}  // namespace

bool isSemiringOp(Operation* op) {
  using namespace sparse_tensor;
  return isa<UnaryOp, BinaryOp, ReduceOp, SelectOp>(op);
}

Element Evaluator::evaluateRegion(Region& region, ArrayRef<Element> arguments) {
  if (region.empty())
    return {};
  Element yielded = evaluate(region.front(), llvm::map_to_vector(arguments, asPresent)).front();
  yielded.isLiteral = false;
  return yielded;
}

Element Evaluator::branchOn(Operation* op, const Element& element, Arm ifPresent, Arm ifAbsent) {
  if (element.presence.isAlways() || element.presence.isNever())
    return element.presence.isAlways() ? ifPresent() : ifAbsent();
  const Location location = op->getLoc();
  const Type type = op->getResult(0).getType();
  auto choice = scf::IfOp::create(builder_, location, TypeRange{type, builder_.getI1Type()},
                                  element.presence.flag, /*addThenBlock=*/true,
                                  /*addElseBlock=*/true);
  const auto fill = [&](Block* block, Arm arm) {
    const OpBuilder::InsertionGuard guard(builder_);
    builder_.setInsertionPointToStart(block);
    const Element result = arm();
    scf::YieldOp::create(
        builder_, location,
        ValueRange{valueOf(result, type, location), result.presence.buildFlag(builder_, location)});
    return result;
  };
  const Element first = fill(choice.thenBlock(), ifPresent);
  const Element second = fill(choice.elseBlock(), ifAbsent);
  Presence presence = chooseCovers(element.presence, first.presence, second.presence);
  presence.flag = choice.getResult(1);
  return {first.value == second.value ? first.value : choice.getResult(0), presence};
}

Element Evaluator::reduce(Operation* op, const Element& left, const Element& right) {
  Region& region = cast<sparse_tensor::ReduceOp>(op).getRegion();
  if (left.presence.isNever() || right.presence.isNever()) {
    const Element& other = left.presence.isNever() ? right : left;
    return {other.value, other.presence};
  }
  const auto withLeft = [&] {
    return branchOn(
        op, right, [&] { return evaluateRegion(region, {left, right}); },
        [&] { return asPresent(left); });
  };
  return branchOn(op, left, withLeft, [&] { return right; });
}

Element Evaluator::evaluateSemiringOp(Operation* op, ArrayRef<Element> in) {
  const auto nothing = [] { return Element(); };
  if (isa<sparse_tensor::ReduceOp>(op))
    return reduce(op, in[0], in[1]);
  if (auto unary = dyn_cast<sparse_tensor::UnaryOp>(op))
    return branchOn(
        op, in[0], [&] { return evaluateRegion(unary.getPresentRegion(), in); },
        [&] { return evaluateRegion(unary.getAbsentRegion(), {}); });
  if (auto select = dyn_cast<sparse_tensor::SelectOp>(op)) {
    const auto ifKept = [&] {
      const Value keep = evaluateRegion(select.getRegion(), in).value;
      return keep ? zeroWhereAbsent(in[0].value, Presence::where(keep)) : Element();
    };
    return branchOn(op, in[0], ifKept, nothing);
  }

  auto binary = cast<sparse_tensor::BinaryOp>(op);
  const auto alone = [&](bool identity, Region& region, const Element& element) {
    return identity ? asPresent(element) : evaluateRegion(region, element);
  };
  const auto withLeft = [&] {
    return branchOn(
        op, in[1], [&] { return evaluateRegion(binary.getOverlapRegion(), in); },
        [&] { return alone(binary.getLeftIdentity(), binary.getLeftRegion(), in[0]); });
  };
  const auto withoutLeft = [&] {
    return branchOn(
        op, in[1], [&] { return alone(binary.getRightIdentity(), binary.getRightRegion(), in[1]); },
        nothing);
  };
  return branchOn(op, in[0], withLeft, withoutLeft);
}

Presence Evaluator::presentWithin(const Cover& cover, Location location) {
  Presence any = Presence::never();
  for (const SourceSet term : cover.terms()) {
    Presence all = Presence::always();
    for (const unsigned source : membersOf(term))
      all = choose(builder_, location, entryOf(source, {}, stored_[source]).presence, all,
                   Presence::never());
    any = choose(builder_, location, all, Presence::always(), any);
  }
  return any;
}

/// Entries are absent within the arms too. A result is present where either arm's may be, so that
/// its pattern does not depend on the condition's value.
void Evaluator::evaluateChoice(scf::IfOp op) {
  const Location location = op.getLoc();
  const Element condition = lookup(op.getCondition());
  if (condition.presence.isNever()) {
    for (auto [original, result] : llvm::zip(op.getResults(), evaluate(*op.elseBlock(), {})))
      elements_[original] = Element(result.value, result.presence);
    return;
  }
  auto choice = scf::IfOp::create(builder_, location, op.getResultTypes(), condition.value,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  const auto fill = [&](Block* block, Block& arm) {
    const OpBuilder::InsertionGuard guard(builder_);
    builder_.setInsertionPointToStart(block);
    const Elements yielded = evaluate(arm, {});
    SmallVector<Value> values;
    for (auto [element, type] : llvm::zip(yielded, op.getResultTypes()))
      values.push_back(valueOf(element, type, location));
    scf::YieldOp::create(builder_, location, values);
    return yielded;
  };
  const Elements ifTrue = fill(choice.thenBlock(), *op.thenBlock());
  const Elements ifFalse = fill(choice.elseBlock(), *op.elseBlock());
  for (auto [original, first, second, either] :
       llvm::zip(op.getResults(), ifTrue, ifFalse, choice.getResults())) {
    const Cover cover =
        (condition.presence.possible & first.presence.possible) | second.presence.possible;
    elements_[original] =
        Element(first.value == second.value ? first.value : either, presentWithin(cover, location));
  }
}

}  // namespace spargo::compiler
