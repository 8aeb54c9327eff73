#include "compiler/math/complex_functions.h"
#include "compiler/math/expansions.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

using formula::Complex;

/// Narrower types are computed in f64 too, and rounded once.
class Expander {
public:
  Expander(ImplicitLocOpBuilder& builder, Operation* op) : builder_(builder), op_(op) {}

  Value apply(formula::Real (*function)(Complex)) {
    return roundTo(op_->getResult(0).getType(), function(operand(0)));
  }
  Value apply(Complex (*function)(Complex)) { return result(function(operand(0))); }
  Value apply(Complex (*function)(Complex, Complex)) {
    const Complex first = operand(0);
    return result(function(first, operand(1)));
  }

private:
  Complex operand(unsigned number) {
    const Value value = op_->getOperand(number);
    if (isa<ComplexType>(value.getType()))
      return {formula::widen(builder_, complex::ReOp::create(builder_, value)),
              formula::widen(builder_, complex::ImOp::create(builder_, value))};
    const formula::Real whole{&builder_,
                              arith::SIToFPOp::create(builder_, builder_.getF64Type(), value)};
    return {whole, whole.constant(0)};
  }

  Value result(Complex z) {
    const auto type = cast<ComplexType>(op_->getResult(0).getType());
    const Value re = roundTo(type.getElementType(), z.re);
    return complex::CreateOp::create(builder_, type, re, roundTo(type.getElementType(), z.im));
  }

  ImplicitLocOpBuilder& builder_;
  Operation* op_;
};

}  // namespace

Value expandComplexFunction(ImplicitLocOpBuilder& builder, Operation* op) {
  const auto type = isa<complex::ComplexDialect>(op->getDialect()) && op->getNumOperands() > 0
                        ? dyn_cast<ComplexType>(op->getOperand(0).getType())
                        : nullptr;
  if (!type || type.getElementType().getIntOrFloatBitWidth() > 64)
    return {};
  Expander expander(builder, op);
  using Magnitude = formula::Real (*)(Complex);
  return llvm::TypeSwitch<Operation*, Value>(op)
      .Case([&](complex::AbsOp) { return expander.apply(Magnitude{formula::abs}); })
      .Case([&](complex::AngleOp) { return expander.apply(formula::angle); })
      .Case([&](complex::Atan2Op) { return expander.apply(formula::atan2); })
      .Case([&](complex::CosOp) { return expander.apply(formula::cos); })
      .Case([&](complex::DivOp) { return expander.apply(formula::divide); })
      .Case([&](complex::ExpOp) { return expander.apply(formula::exp); })
      .Case([&](complex::Expm1Op) { return expander.apply(formula::expm1); })
      .Case([&](complex::LogOp) { return expander.apply(formula::log); })
      .Case([&](complex::Log1pOp) { return expander.apply(formula::log1p); })
      .Case<complex::PowOp, complex::PowiOp>([&](auto) { return expander.apply(formula::pow); })
      .Case([&](complex::RsqrtOp) { return expander.apply(formula::rsqrt); })
      .Case([&](complex::SignOp) { return expander.apply(formula::sign); })
      .Case([&](complex::SinOp) { return expander.apply(formula::sin); })
      .Case([&](complex::SqrtOp) { return expander.apply(formula::sqrt); })
      .Case([&](complex::TanOp) { return expander.apply(formula::tan); })
      .Case([&](complex::TanhOp) { return expander.apply(formula::tanh); })
      .Default([](Operation*) { return Value(); });
}

}  // namespace spargo::compiler
