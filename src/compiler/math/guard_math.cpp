#include "compiler/math/expansions.h"
#include "compiler/passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_GUARDMATH
#include "compiler/passes.h.inc"

namespace {

/// The angle of the origin is that of (1, 0) or (-1, 0).
Value avoidOrigin(ImplicitLocOpBuilder& builder, math::Atan2Op op) {
  const auto shaped = dyn_cast<ShapedType>(op.getType());
  if (shaped && (!shaped.hasStaticShape() || isSparse(shaped)))
    return {};
  const auto& semantics = cast<FloatType>(getElementTypeOrSelf(op.getType())).getFloatSemantics();
  const auto constant = [&](int number) {
    return createScalarOrSplatConstant(builder, op.getLoc(), op.getType(),
                                       APFloat(semantics, number));
  };
  const auto isZero = [&](Value number) -> Value {
    return arith::CmpFOp::create(builder, arith::CmpFPredicate::OEQ, number, constant(0));
  };
  const Value y = op.getLhs(), x = op.getRhs(), onAxis = isZero(y);
  const Value atOrigin = arith::AndIOp::create(builder, onAxis, isZero(x));
  const Value unit = math::CopySignOp::create(builder, constant(1), x);
  return math::Atan2Op::create(builder, y, arith::SelectOp::create(builder, atOrigin, unit, x),
                               op.getFastmath());
}

/// Each unsound fold needs one of these ops.
Value respell(Operation* op) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  if (auto angle = dyn_cast<math::Atan2Op>(op))
    return avoidOrigin(builder, angle);
  if (auto difference = dyn_cast<complex::SubOp>(op)) {
    const Value negated =
        complex::NegOp::create(builder, difference.getRhs(), difference.getFastmath());
    return complex::AddOp::create(builder, difference.getLhs(), negated, difference.getFastmath());
  }
  if (auto sum = dyn_cast<complex::AddOp>(op); sum && isConstantZero(sum.getRhs()))
    return complex::AddOp::create(builder, sum.getRhs(), sum.getLhs(), sum.getFastmath());
  return isa<complex::LogOp>(op) ? expandComplexFunction(builder, op) : Value();
}

struct GuardMath : impl::GuardMathBase<GuardMath> {
  void runOnOperation() override {
    getOperation().walk([](Operation* op) {
      if (const Value value = respell(op)) {
        op->getResult(0).replaceAllUsesWith(value);
        op->erase();
      }
    });
  }
};

}  // namespace
}  // namespace spargo::compiler
