#include "compiler/dialect/division.h"

#include "compiler/dialect/builders.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

bool isSignedDivision(Operation* op) {
  return isa<arith::DivSIOp, arith::CeilDivSIOp, arith::FloorDivSIOp, arith::RemSIOp>(op);
}

}  // namespace

bool isIntegerDivision(Operation* op) {
  return isSignedDivision(op) || isa<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp>(op);
}

Value avoidDivisionTrap(Operation* op) {
  if (!isIntegerDivision(op) || !op->getResult(0).getType().isIntOrIndex())
    return {};
  const Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  if (APInt known; matchPattern(divisor, m_ConstantInt(&known)) && known.isStrictlyPositive())
    return {};

  ImplicitLocOpBuilder builder(op->getLoc(), op);
  const Type type = divisor.getType();
  const auto number = [&](int64_t value) {
    return createNumber(builder, op->getLoc(), type, value);
  };
  const auto differs = [&](Value left, Value right) -> Value {
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, left, right);
  };
  const Value nonzero = differs(divisor, number(0));
  Value safe = nonzero;
  if (isSignedDivision(op)) {
    const unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
    const Value least = arith::ConstantOp::create(
        builder, builder.getIntegerAttr(type, APInt::getSignedMinValue(bits)));
    safe = arith::AndIOp::create(
        builder, nonzero,
        arith::OrIOp::create(builder, differs(dividend, least), differs(divisor, number(-1))));
  }
  op->setOperand(1, arith::SelectOp::create(builder, safe, divisor, number(1)));
  return nonzero;
}

}  // namespace spargo::compiler
