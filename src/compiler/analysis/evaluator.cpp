#include "compiler/analysis/evaluator.h"

#include "compiler/analysis/zero_rules.h"
#include "compiler/builders.h"
#include "compiler/checks/division.h"
#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// No op that can give an absent entry has more.
constexpr unsigned kMostOperands = 3;

bool isNever(const Element& element) { return element.presence.isNever(); }

bool isNumber(Type type) { return type.isIntOrIndexOrFloat() || isa<ComplexType>(type); }

bool isDefinedWithin(Operation* op, Value value) {
  Block* home = value.getParentBlock();
  return home && home->getParentOp() && op->isAncestor(home->getParentOp());
}

/// Whether an absent right operand leaves the left one as it is.
bool ignoresAbsent(Operation* op) {
  return isAddition(op) || isSubtraction(op) || isa<arith::OrIOp, arith::XOrIOp>(op);
}

}  // namespace

Element::Element(Value value)
    : value(value),
      presence(value ? Presence::always() : Presence::never()),
      isLiteral(value && matchPattern(value, m_Constant())) {}

Element::Element(Value value, Presence presence)
    : value(presence.isNever() ? Value() : value), presence(std::move(presence)) {}

Element Evaluator::entryOf(unsigned source, Value value, Value stored) {
  stored_[source] = stored;
  const Cover pattern = Cover::of(SourceSet{1} << source);
  return {value, {stored, pattern, pattern}};
}

Elements Evaluator::evaluate(Block& block, ArrayRef<Element> arguments) {
  for (auto [argument, element] : llvm::zip(block.getArguments(), arguments))
    elements_[argument] = element;
  Elements yielded;
  for (Operation& op : block) {
    if (!op.hasTrait<OpTrait::IsTerminator>())
      evaluateOp(&op);
    else
      for (const Value value : op.getOperands())
        yielded.push_back(lookup(value));
  }
  return yielded;
}

Element Evaluator::lookup(Value value) const {
  const auto found = elements_.find(value);
  return found == elements_.end() ? Element(value) : found->second;
}

Value Evaluator::valueOf(const Element& element, Type type, Location location) {
  return element.value ? element.value : createZero(builder_, location, type);
}

void Evaluator::evaluateOp(Operation* op) {
  Elements in;
  for (const Value operand : op->getOperands())
    in.push_back(lookup(operand));
  const auto define = [&](Element element) { elements_[op->getResult(0)] = std::move(element); };
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return define({loopIndex_(index.getDim()), Presence::always()});
  if (isSemiringOp(op))
    return define(evaluateSemiringOp(op, in));
  if (auto choice = dyn_cast<scf::IfOp>(op); choice && choice.getNumResults() > 0)
    return evaluateChoice(choice);

  if (llvm::all_of(in, [](const Element& one) { return one.presence.isAlways(); }) ||
      op->getNumResults() != 1 || !isNumber(op->getResult(0).getType()) ||
      op->getNumRegions() > 0 || in.size() > kMostOperands) {
    const bool ofLiterals = llvm::all_of(in, [](const Element& one) { return one.isLiteral; });
    for (auto [original, result] : llvm::zip(op->getResults(), copy(op)))
      elements_[original] = ofLiterals ? Element(result) : Element(result, Presence::always());
    return;
  }
  if (isa<math::FmaOp>(op))
    return define(evaluateFma(op, in));

  const Presence presence = presenceOf(op, in);
  if (presence.isNever())
    return define({});
  if (!ignoresAbsent(op))
    return define(zeroWhereAbsent(copy(op).front(), presence));
  if (isNever(in[1]) || (isNever(in[0]) && !isSubtraction(op)))
    return define({in[isNever(in[1]) ? 0 : 1].value, presence});
  define({copy(op).front(), presence});
}

/// The op is absent wherever some set of its operands is, for which it gives an absent entry.
Presence Evaluator::presenceOf(Operation* op, ArrayRef<Element> in) {
  const Location location = op->getLoc();
  Presence presence = Presence::always();
  SmallVector<SourceSet> found;
  for (SourceSet set = 1; set < SourceSet{1} << in.size(); ++set) {
    const SmallVector<unsigned> members = membersOf(set);
    if (llvm::any_of(members, [&](unsigned one) { return in[one].presence.isAlways(); }) ||
        llvm::any_of(found, [&](SourceSet smaller) { return (smaller & ~set) == 0; }))
      continue;
    SmallVector<KnownOperand> known;
    for (auto [number, operand] : llvm::enumerate(in))
      known.push_back({(set >> number & 1) != 0, operand.isLiteral ? operand.value : Value()});
    if (!givesAbsent(op, known))
      continue;
    found.push_back(set);
    Presence any = Presence::never();
    for (const unsigned member : members)
      any = choose(builder_, location, in[member].presence, Presence::always(), any);
    presence = choose(builder_, location, any, presence, Presence::never());
  }
  // Over an absent divisor the quotient is 0 / 0.
  if (isa<arith::DivFOp, complex::DivOp>(op))
    return choose(builder_, location, in[1].presence, presence, Presence::always());
  return presence;
}

Element Evaluator::zeroWhereAbsent(Value value, Presence presence) {
  if (!presence.isAlways() && !presence.isNever()) {
    const Value zero = createZero(builder_, value.getLoc(), value.getType());
    value = arith::SelectOp::create(builder_, value.getLoc(), presence.flag, value, zero);
  }
  return {value, std::move(presence)};
}

Element Evaluator::evaluateFma(Operation* op, ArrayRef<Element> in) {
  const Location location = op->getLoc();
  const Presence product =
      choose(builder_, location, in[0].presence, in[1].presence, Presence::never());
  if (product.isNever())
    return {in[2].value, in[2].presence};
  Value sum = copy(op).front();
  if (!product.isAlways())
    sum = arith::SelectOp::create(builder_, location, product.flag, sum,
                                  valueOf(in[2], sum.getType(), location));
  return {sum, choose(builder_, location, product, Presence::always(), in[2].presence)};
}

/// Absent entries are zeros to the copy, also within its regions.
SmallVector<Value> Evaluator::copy(Operation* op) {
  op->walk([&](linalg::IndexOp index) { evaluateOp(index); });
  IRMapping mapping;
  op->walk([&](Operation* nested) {
    for (Value operand : nested->getOperands()) {
      if (!isDefinedWithin(op, operand))
        mapping.map(operand, valueOf(lookup(operand), operand.getType(), op->getLoc()));
    }
  });
  Operation* copied = builder_.clone(*op, mapping);
  op->walk([&](linalg::IndexOp index) {
    Value inner = mapping.lookup(index.getResult());
    inner.replaceAllUsesWith(lookup(index).value);
    inner.getDefiningOp()->erase();
  });
  copied->walk([](Operation* nested) { avoidDivisionTrap(nested); });

  SmallVector<Value> results;
  if (failed(builder_.tryFold(copied, results)) || results.empty())
    return copied->getResults();
  copied->erase();
  return results;
}

}  // namespace spargo::compiler
