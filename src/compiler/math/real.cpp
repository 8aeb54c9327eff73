#include "compiler/math/real.h"

using namespace mlir;

namespace spargo::compiler::formula {
namespace {

Truth compare(arith::CmpFPredicate relation, Real left, Real right) {
  return {left.builder, arith::CmpFOp::create(*left.builder, relation, left.value, right.value)};
}

/// `nearest` may be of any real type. The error is NaN or zero if there is nothing to mend.
Value makeOdd(Value nearest, Real exact, Real error) {
  ImplicitLocOpBuilder& builder = *exact.builder;
  const Type type = builder.getIntegerType(nearest.getType().getIntOrFloatBitWidth());
  const Real outward = error * withSignOf(exact.constant(1), exact);
  const auto asBit = [&](Truth truth) {
    return arith::ExtUIOp::create(builder, type, truth.value);
  };
  const Value bits = arith::BitcastOp::create(builder, type, nearest);
  const Value truncated = arith::SubIOp::create(builder, bits, asBit(outward < 0));
  const Value odd = arith::OrIOp::create(builder, truncated, asBit(abs(error) > 0));
  return arith::BitcastOp::create(builder, nearest.getType(), odd);
}

}  // namespace

Truth Truth::operator&(Truth other) const {
  return {builder, arith::AndIOp::create(*builder, value, other.value)};
}

Truth Truth::operator|(Truth other) const {
  return {builder, arith::OrIOp::create(*builder, value, other.value)};
}

Truth Truth::operator!() const {
  const Value yes = arith::ConstantOp::create(*builder, builder->getBoolAttr(true));
  return {builder, arith::XOrIOp::create(*builder, value, yes)};
}

Real Real::constant(double number) const {
  return {builder, arith::ConstantOp::create(*builder, builder->getF64FloatAttr(number))};
}

Real Real::operator-() const { return call<arith::NegFOp>(*this); }
Real Real::operator+(Real other) const { return call<arith::AddFOp>(*this, other); }
Real Real::operator-(Real other) const { return call<arith::SubFOp>(*this, other); }
Real Real::operator*(Real other) const { return call<arith::MulFOp>(*this, other); }
Real Real::operator/(Real other) const { return call<arith::DivFOp>(*this, other); }
Truth Real::operator<(Real other) const { return compare(arith::CmpFPredicate::OLT, *this, other); }
Truth Real::operator==(Real other) const {
  return compare(arith::CmpFPredicate::OEQ, *this, other);
}

Real select(Truth condition, Real ifTrue, Real ifFalse) {
  return {condition.builder, arith::SelectOp::create(*condition.builder, condition.value,
                                                     ifTrue.value, ifFalse.value)};
}

Truth isInfinite(Real x) { return abs(x) == kInfinity; }
Truth isFinite(Real x) { return abs(x) < kInfinity; }

Inexact addExactly(Real left, Real right) {
  const Real sum = left + right;
  const Real shareOfRight = sum - left;
  return {sum, (left - (sum - shareOfRight)) + (right - shareOfRight)};
}

Real widen(ImplicitLocOpBuilder& builder, Value number) {
  if (number.getType().isF64())
    return {&builder, number};
  return {&builder, arith::ExtFOp::create(builder, builder.getF64Type(), number)};
}

Value roundTo(Type type, Real x) {
  if (type.isF64())
    return x.value;
  ImplicitLocOpBuilder& builder = *x.builder;
  const Value single = arith::TruncFOp::create(builder, builder.getF32Type(), x.value);
  if (type.isF32())
    return single;
  return arith::TruncFOp::create(builder, type, makeOdd(single, x, x - widen(builder, single)));
}

Real roundToOdd(Inexact sum) {
  return {sum.rounded.builder, makeOdd(sum.rounded.value, sum.rounded, sum.error)};
}

}  // namespace spargo::compiler::formula
