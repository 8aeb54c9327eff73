#include "compiler/builders.h"
#include "compiler/math/expansions.h"
#include "compiler/math/real.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

using formula::Real;

bool isHalf(Type type) { return isa<Float16Type, BFloat16Type>(type); }

/// Emits ops between integers of one type and constants.
class Integers {
public:
  Integers(ImplicitLocOpBuilder& builder, Type type) : builder_(builder), type_(type) {}

  Value constant(int64_t number) {
    return createNumber(builder_, builder_.getLoc(), type_, number);
  }

  template <typename Op>
  Value apply(Value left, int64_t right) {
    return Op::create(builder_, left, constant(right));
  }

  Value is(Value left, arith::CmpIPredicate relation, int64_t right) {
    return arith::CmpIOp::create(builder_, relation, left, constant(right));
  }

  Value isOdd(Value number) {
    return is(apply<arith::AndIOp>(number, 1), arith::CmpIPredicate::ne, 0);
  }

private:
  ImplicitLocOpBuilder& builder_;
  Type type_;
};

/// By squaring. A negative power is 0, but for those of 1 and -1.
Value integerPower(ImplicitLocOpBuilder& builder, Value base, Value exponent) {
  using enum arith::CmpIPredicate;
  Integers integers(builder, base.getType());
  const SmallVector<Value> start = {exponent, integers.constant(1), base};
  auto loop = scf::WhileOp::create(
      builder, ValueRange(start).getTypes(), start,
      [&](OpBuilder&, Location, ValueRange state) {
        scf::ConditionOp::create(builder, integers.is(state[0], ne, 0), state);
      },
      [&](OpBuilder&, Location, ValueRange state) {
        const Value taken = arith::MulIOp::create(builder, state[1], state[2]);
        scf::YieldOp::create(
            builder,
            ValueRange{integers.apply<arith::DivUIOp>(state[0], 2),
                       arith::SelectOp::create(builder, integers.isOdd(state[0]), taken, state[1]),
                       arith::MulIOp::create(builder, state[2], state[2])});
      });
  const Value isUnit =
      arith::OrIOp::create(builder, integers.is(base, eq, 1), integers.is(base, eq, -1));
  const Value isWhole = arith::OrIOp::create(builder, isUnit, integers.is(exponent, sge, 0));
  return arith::SelectOp::create(builder, isWhole, loop.getResult(1), integers.constant(0));
}

/// Repeated products lose a bit at each squaring, and overflow on the way to a small result.
Value realPower(ImplicitLocOpBuilder& builder, Value base, Value exponent) {
  constexpr int kMostFactors = 4;
  if (APInt known; matchPattern(exponent, m_ConstantInt(&known)) && known.isStrictlyPositive() &&
                   known.sle(kMostFactors) && !isHalf(base.getType())) {
    Value product = base;
    for (int64_t factors = 1; factors < known.getSExtValue(); ++factors)
      product = arith::MulFOp::create(builder, product, base);
    return product;
  }
  const Real x = formula::widen(builder, base);
  if (exponent.getType().isIndex())
    exponent = arith::IndexCastOp::create(builder, builder.getI64Type(), exponent);
  const Real n{&builder, arith::SIToFPOp::create(builder, builder.getF64Type(), exponent)};
  const Real size = formula::call<math::PowFOp>(abs(x), n);
  const formula::Truth isOdd{&builder, Integers(builder, exponent.getType()).isOdd(exponent)};
  return roundTo(base.getType(), select(isOdd, withSignOf(size, x), size));
}

/// An f64 cannot hold the lowest bits of a huge integer, so they leave their mark in the next.
Value integerToHalf(ImplicitLocOpBuilder& builder, Value number, bool isSigned, Type type) {
  const auto convert = [&](Value integer) -> Real {
    if (isSigned)
      return {&builder, arith::SIToFPOp::create(builder, builder.getF64Type(), integer)};
    return {&builder, arith::UIToFPOp::create(builder, builder.getF64Type(), integer)};
  };
  const Real nearest = convert(number);
  if (number.getType().getIntOrFloatBitWidth() <= 53)
    return roundTo(type, nearest);
  constexpr int64_t kLowBits = 0x7ff;
  Integers integers(builder, number.getType());
  const Value carry =
      integers.apply<arith::AddIOp>(integers.apply<arith::AndIOp>(number, kLowBits), kLowBits);
  const Value marked =
      integers.apply<arith::AndIOp>(arith::OrIOp::create(builder, number, carry), ~kLowBits);
  return roundTo(type, select(abs(nearest) < 0x1p53, nearest, convert(marked)));
}

/// The op in f32, whose result is rounded to the narrow type.
SmallVector<Value> computeInSingle(ImplicitLocOpBuilder& builder, Operation* op) {
  IRMapping wide;
  for (const Value operand : op->getOperands())
    wide.map(operand, arith::ExtFOp::create(builder, builder.getF32Type(), operand));
  return llvm::map_to_vector(builder.clone(*op, wide)->getResults(), [&](Value result) -> Value {
    const Type narrow = result.getType();
    if (!isHalf(narrow))
      return result;
    result.setType(builder.getF32Type());
    return arith::TruncFOp::create(builder, narrow, result);
  });
}

}  // namespace

bool needsRealExpansion(Operation* op) {
  if (op->getNumOperands() == 0 || op->getNumResults() == 0)
    return false;
  const Type from = getElementTypeOrSelf(op->getOperand(0));
  const Type to = getElementTypeOrSelf(op->getResult(0));
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op))
    return from.isF64() && isHalf(to) && !narrowing.getRoundingmode();
  // Every integer that f16 can hold fits an f32, so there the first rounding does no harm.
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return to.isBF16() && from.getIntOrFloatBitWidth() > 24 && from.getIntOrFloatBitWidth() <= 64;
  if (isa<math::FPowIOp>(op))
    return from.getIntOrFloatBitWidth() <= 64;
  return isa<math::IPowIOp>(op) || (isa<math::MathDialect>(op->getDialect()) && isHalf(from) &&
                                    !isa<math::AbsFOp, math::CopySignOp>(op));
}

SmallVector<Value> expandRealOp(ImplicitLocOpBuilder& builder, Operation* op) {
  const OperandRange in = op->getOperands();
  const Type type = op->getResult(0).getType();
  if (isa<arith::TruncFOp>(op))
    return {roundTo(type, Real{&builder, in[0]})};
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return {integerToHalf(builder, in[0], isa<arith::SIToFPOp>(op), type)};
  if (isa<math::IPowIOp>(op))
    return {type.isInteger(1)
                ? Value(arith::CmpIOp::create(builder, arith::CmpIPredicate::uge, in[0], in[1]))
                : integerPower(builder, in[0], in[1])};
  if (isa<math::FPowIOp>(op))
    return {realPower(builder, in[0], in[1])};
  if (!isa<math::FmaOp>(op))
    return computeInSingle(builder, op);
  // The product of two narrow numbers is exact in f64.
  const Real product = formula::widen(builder, in[0]) * formula::widen(builder, in[1]);
  return {roundTo(type, roundToOdd(addExactly(product, formula::widen(builder, in[2]))))};
}

}  // namespace spargo::compiler
