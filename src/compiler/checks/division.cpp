#include "compiler/checks/division.h"

#include "mlir/Dialect/Index/IR/IndexOps.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

bool isSignedDivision(Operation* op) {
  return isa<arith::DivSIOp, arith::CeilDivSIOp, arith::FloorDivSIOp, arith::RemSIOp, index::DivSOp,
             index::CeilDivSOp, index::FloorDivSOp, index::RemSOp>(op);
}

}  // namespace

bool isIntegerDivision(Operation* op) {
  return isSignedDivision(op) || isa<arith::DivUIOp, arith::CeilDivUIOp, arith::RemUIOp,
                                     index::DivUOp, index::CeilDivUOp, index::RemUOp>(op);
}

Value avoidDivisionTrap(Operation* op) {
  if (!isIntegerDivision(op) || isa<TensorType>(op->getResult(0).getType()))
    return {};
  const Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  if (APInt known; matchPattern(divisor, m_ConstantInt(&known)) && known.isStrictlyPositive())
    return {};

  ImplicitLocOpBuilder builder(op->getLoc(), op);
  const auto lanes = dyn_cast<VectorType>(divisor.getType());
  const Type type = getElementTypeOrSelf(divisor);
  const unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  const auto constant = [&](const APInt& value) -> Value {
    const TypedAttr scalar = builder.getIntegerAttr(type, value);
    return arith::ConstantOp::create(
        builder, lanes ? cast<TypedAttr>(DenseElementsAttr::get(lanes, value)) : scalar);
  };
  const auto differs = [&](Value left, Value right) -> Value {
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, left, right);
  };
  const Value nonzero = differs(divisor, constant(APInt(bits, 0)));
  Value safe = nonzero;
  if (isSignedDivision(op)) {
    const Value least = constant(APInt::getSignedMinValue(bits));
    safe = arith::AndIOp::create(
        builder, nonzero,
        arith::OrIOp::create(builder, differs(dividend, least),
                             differs(divisor, constant(APInt::getAllOnes(bits)))));
  }
  op->setOperand(1, arith::SelectOp::create(builder, safe, divisor, constant(APInt(bits, 1))));
  if (!lanes)
    return nonzero;
  const auto flat =
      VectorType::get(lanes.getNumElements(), builder.getI1Type(), lanes.isScalable());
  return vector::ReductionOp::create(builder, vector::CombiningKind::AND,
                                     builder.createOrFold<vector::ShapeCastOp>(flat, nonzero));
}

}  // namespace spargo::compiler
