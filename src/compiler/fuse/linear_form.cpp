#include "compiler/fuse/linear_form.h"

#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// An epilogue has few terms, and this keeps the search through a large body short.
constexpr std::size_t kMostOps = 8;

Value asScalar(const Schedule& schedule, Value value) {
  Block* body = linalg::GenericOp(schedule.op).getBody();
  if (value.getParentBlock() != body || matchPattern(value, m_Constant()))
    return value;
  auto argument = dyn_cast<BlockArgument>(value);
  return argument ? schedule.arguments[argument.getArgNumber()].uniform : Value();
}

/// Adds the terms of `value`, or of its negation.
bool collect(const Schedule& schedule, Value value, bool negated, LinearForm& form) {
  if (const Value scalar = asScalar(schedule, value)) {
    form.terms.push_back({std::nullopt, scalar, negated});
    return true;
  }
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    form.terms.push_back({schedule.arguments[argument.getArgNumber()].source, nullptr, negated});
    return form.terms.back().source.has_value();
  }
  Operation* op = value.getDefiningOp();
  if (isa<arith::NegFOp>(op))
    return collect(schedule, op->getOperand(0), !negated, form);
  if (isa<arith::AddFOp, arith::SubFOp>(op))
    return collect(schedule, op->getOperand(0), negated, form) &&
           collect(schedule, op->getOperand(1), negated != isa<arith::SubFOp>(op), form);
  for (unsigned side = 0; isa<arith::MulFOp>(op) && side < 2; ++side) {
    if (const Value number = asScalar(schedule, op->getOperand(side))) {
      const std::size_t before = form.terms.size();
      return collect(schedule, op->getOperand(1 - side), negated, form) &&
             form.terms.size() == before + 1 && !std::exchange(form.terms.back().number, number);
    }
  }
  return false;
}

}  // namespace

Value LinearTerm::buildScale(ImplicitLocOpBuilder& builder, Type type) const {
  Value scale = number;
  if (scale && matchPattern(scale, m_Constant()))
    scale = builder.clone(*scale.getDefiningOp())->getResult(0);
  if (!negated)
    return scale;
  return scale ? builder.createOrFold<arith::NegFOp>(scale)
               : createNumber(builder, builder.getLoc(), type, -1);
}

std::optional<LinearForm> findLinearForm(const Schedule& schedule) {
  Block* body = linalg::GenericOp(schedule.op).getBody();
  if (!llvm::hasNItemsOrLess(*body, kMostOps))
    return std::nullopt;
  LinearForm form;
  Value sum = body->getTerminator()->getOperand(0);
  if (auto larger = sum.getDefiningOp<arith::MaximumFOp>()) {
    for (unsigned side = 0; side < 2 && !form.relu; ++side) {
      const Value bound = asScalar(schedule, larger.getOperand(side));
      form.relu = bound && isConstantZero(bound);
      if (form.relu)
        sum = larger.getOperand(1 - side);
    }
  }
  return collect(schedule, sum, false, form) ? std::optional(form) : std::nullopt;
}

}  // namespace spargo::compiler
