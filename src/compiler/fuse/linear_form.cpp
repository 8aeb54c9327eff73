#include "compiler/fuse/linear_form.h"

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

/// Adds the terms of `scale` times `value`.
bool collect(const Schedule& schedule, Value value, LinearTerm scale, LinearForm& form) {
  if (const Value scalar = asScalar(schedule, value)) {
    scale.factors.push_back(scalar);
    form.terms.push_back(scale);
    return true;
  }
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    scale.source = schedule.arguments[argument.getArgNumber()].source;
    form.terms.push_back(scale);
    return true;
  }
  Operation* op = value.getDefiningOp();
  LinearTerm opposite = scale;
  opposite.negated = !scale.negated;
  if (isa<arith::NegFOp>(op))
    return collect(schedule, op->getOperand(0), opposite, form);
  if (isa<arith::AddFOp, arith::SubFOp>(op))
    return collect(schedule, op->getOperand(0), scale, form) &&
           collect(schedule, op->getOperand(1), isa<arith::SubFOp>(op) ? opposite : scale, form);
  for (unsigned side = 0; isa<arith::MulFOp>(op) && side < 2; ++side) {
    if (const Value factor = asScalar(schedule, op->getOperand(side))) {
      scale.factors.push_back(factor);
      return collect(schedule, op->getOperand(1 - side), scale, form);
    }
  }
  return false;
}

}  // namespace

Value LinearTerm::buildScale(ImplicitLocOpBuilder& builder, Type type) const {
  Value scale = arith::ConstantOp::create(builder, builder.getFloatAttr(type, negated ? -1 : 1));
  for (Value factor : factors) {
    if (matchPattern(factor, m_Constant()))
      factor = builder.clone(*factor.getDefiningOp())->getResult(0);
    scale = builder.createOrFold<arith::MulFOp>(scale, factor);
  }
  return scale;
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
  return collect(schedule, sum, {}, form) ? std::optional(form) : std::nullopt;
}

}  // namespace spargo::compiler
