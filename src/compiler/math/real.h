// Scalar values whose operators emit ops, so that a formula reads like one.
#pragma once

#include <limits>

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace spargo::compiler::formula {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// An i1.
struct Truth {
  mlir::ImplicitLocOpBuilder* builder;
  mlir::Value value;

  Truth operator&(Truth other) const;
  Truth operator|(Truth other) const;
  Truth operator!() const;
};

/// An f64.
struct Real {
  mlir::ImplicitLocOpBuilder* builder;
  mlir::Value value;

  Real constant(double number) const;

  Real operator-() const;
  Real operator+(Real other) const;
  Real operator-(Real other) const;
  Real operator*(Real other) const;
  Real operator/(Real other) const;
  Real operator+(double other) const { return *this + constant(other); }
  Real operator-(double other) const { return *this - constant(other); }
  Real operator*(double other) const { return *this * constant(other); }

  /// Each is false for NaN.
  Truth operator<(Real other) const;
  Truth operator==(Real other) const;
  Truth operator<(double other) const { return *this < constant(other); }
  Truth operator>(double other) const { return constant(other) < *this; }
  Truth operator==(double other) const { return *this == constant(other); }
};

/// A function of the math or arith dialect, as in `call<math::SinOp>(x)`.
template <typename Op, typename... Reals>
Real call(Real first, Reals... others) {
  return {first.builder, Op::create(*first.builder, first.value, others.value...)};
}

inline Real abs(Real x) { return call<mlir::math::AbsFOp>(x); }
inline Real withSignOf(Real magnitude, Real sign) {
  return call<mlir::math::CopySignOp>(magnitude, sign);
}

Real select(Truth condition, Real ifTrue, Real ifFalse);
Truth isInfinite(Real x);
Truth isFinite(Real x);

/// A rounded result, and what it lacks to be exact.
struct Inexact {
  Real rounded, error;
};

Inexact addExactly(Real left, Real right);

/// Any real number of up to 64 bits, as an f64.
Real widen(mlir::ImplicitLocOpBuilder& builder, mlir::Value number);

/// The nearest number of a real type of up to 64 bits.
mlir::Value roundTo(mlir::Type type, Real x);

/// The sum, with an odd last bit if it is not exact. That keeps it off the ties of any narrower
/// type, so rounding it again gives what one rounding would.
Real roundToOdd(Inexact sum);

}  // namespace spargo::compiler::formula
