#include "compiler/math/complex_functions.h"

#include <numbers>

using namespace mlir;

namespace spargo::compiler::formula {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
/// Above this, e^x comes near overflow, and e^-x adds nothing to it.
constexpr double kLargeExponent = 700;

Complex select(Truth condition, Complex ifTrue, Complex ifFalse) {
  return {select(condition, ifTrue.re, ifFalse.re), select(condition, ifTrue.im, ifFalse.im)};
}

Complex operator*(Complex z, Real factor) { return {z.re * factor, z.im * factor}; }
Complex operator*(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

Complex real(Real x) { return {x, x.constant(0)}; }
Truth isZero(Complex z) { return (z.re == 0) & (z.im == 0); }
Real largerPart(Complex z) { return select(abs(z.re) < abs(z.im), abs(z.im), abs(z.re)); }

/// A power of two that makes the parts safe to square: 2^600, 1 or 2^-600.
Real scaleOf(Complex z) {
  const Real size = largerPart(z);
  return select(size > 0x1p500, size.constant(0x1p-600),
                select(size < 0x1p-400, size.constant(0x1p600), size.constant(1)));
}

Real absOfScaled(Complex z) {
  return select(isInfinite(z.re) | isInfinite(z.im), z.re.constant(kInfinity),
                call<math::SqrtOp>(z.re * z.re + z.im * z.im));
}

/// log |w|, where |w|^2 - 1 = |z|^2 + offset. Near the unit circle that sum cancels, so it is
/// formed in twice the precision.
Real logOfAbs(Complex w, Complex z, Real offset) {
  const auto square = [](Real x) -> Inexact {
    const Real rounded = x * x;
    return {rounded, call<math::FmaOp>(x, x, -rounded)};
  };
  const Inexact xx = square(z.re), yy = square(z.im);
  const Inexact first = addExactly(xx.rounded, offset);
  const Inexact second = addExactly(first.rounded, yy.rounded);
  const Real excess = second.rounded + ((first.error + second.error) + (xx.error + yy.error));

  const Real scale = scaleOf(w);
  const Real logOfScale = select(scale == 1, scale.constant(0),
                                 withSignOf(scale.constant(600 * std::numbers::ln2), scale - 1));
  return select((excess > -0.5) & (excess < 3), call<math::Log1pOp>(excess) * 0.5,
                call<math::LogOp>(absOfScaled(w * scale)) - logOfScale);
}

/// e^x, cosh x or sinh x as first * rest^3, so that a small factor can keep it from overflowing.
struct Growth {
  /// An exact zero on either side stays one, also against Inf and NaN.
  Real times(Real factor) const {
    const Real zero = withSignOf(factor.constant(0), factor) * withSignOf(first.constant(1), first);
    return select((factor == 0) | (first == 0), zero, factor * first * rest * rest * rest);
  }

  Real first, rest;
};

Growth exponential(Real x) {
  const Truth isLarge = x > kLargeExponent;
  const Real first = call<math::ExpOp>(select(isLarge, x * 0.25, x));
  return {first, select(isLarge, first, x.constant(1))};
}

std::pair<Growth, Growth> coshAndSinh(Real x) {
  const Truth isLarge = abs(x) > kLargeExponent;
  const auto [first, rest] = exponential(abs(x));
  return {{select(isLarge, first * 0.5, call<math::CoshOp>(x)), rest},
          {select(isLarge, withSignOf(first * 0.5, x), call<math::SinhOp>(x)), rest}};
}

/// An infinite length at an unknown angle is still infinite.
Real infiniteIfLost(Real part, Truth isEndless, Real angle) {
  return select(isEndless & !isFinite(angle), part.constant(kInfinity), part);
}

/// By squaring, for a whole `count` that is not negative.
Complex multiplyOut(Complex base, Real count) {
  ImplicitLocOpBuilder& builder = *count.builder;
  const auto at = [&](ValueRange state, int place) { return Real{&builder, state[place]}; };
  const Complex one = real(count.constant(1));
  const SmallVector<Value> start = {count.value, one.re.value, one.im.value, base.re.value,
                                    base.im.value};
  auto loop = scf::WhileOp::create(
      builder, ValueRange(start).getTypes(), start,
      [&](OpBuilder&, Location, ValueRange state) {
        scf::ConditionOp::create(builder, (at(state, 0) > 0).value, state);
      },
      [&](OpBuilder&, Location, ValueRange state) {
        const Real half = call<math::FloorOp>(at(state, 0) * 0.5);
        const Complex product{at(state, 1), at(state, 2)}, power{at(state, 3), at(state, 4)};
        // A product with 1 + 0i would make NaN of an infinite part.
        const Complex taken = select((product.re == 1) & (product.im == 0), power, product * power);
        const Complex next = select(half * 2 < at(state, 0), taken, product);
        const Complex squared = power * power;
        scf::YieldOp::create(builder, ValueRange{half.value, next.re.value, next.im.value,
                                                 squared.re.value, squared.im.value});
      });
  return {at(loop.getResults(), 1), at(loop.getResults(), 2)};
}

}  // namespace

Real abs(Complex z) {
  const Real scale = scaleOf(z);
  return absOfScaled(z * scale) / scale;
}

/// MLIR would fold the angle of a constant zero to NaN.
Real angle(Complex z) {
  return call<math::Atan2Op>(z.im, select(isZero(z), withSignOf(z.re.constant(1), z.re), z.re));
}

Complex sign(Complex z) {
  const Complex scaled = z * scaleOf(z);
  const Real length = absOfScaled(scaled);
  const auto part = [&](Real own, Real other) {
    return select(isInfinite(own) & !isInfinite(other), withSignOf(own.constant(1), own),
                  own / length);
  };
  return select(isZero(z), z, {part(scaled.re, scaled.im), part(scaled.im, scaled.re)});
}

/// Smith's method, on numbers that are moved away from the ends of the range.
Complex divide(Complex dividend, Complex divisor) {
  const auto scaleFor = [](Complex z) {
    const Real size = largerPart(z);
    return select(size > 0x1p1020, size.constant(0.25),
                  select(size < 0x1p-960, size.constant(0x1p110), size.constant(1)));
  };
  const Real up = scaleFor(dividend), down = scaleFor(divisor);
  const Complex a = dividend * up, b = divisor * down;
  const Truth isSteep = abs(b.re) < abs(b.im);
  const Real large = select(isSteep, b.im, b.re), small = select(isSteep, b.re, b.im);
  const Real ratio = small / large, length = large + small * ratio;
  const Complex top = select(isSteep, {a.re * ratio + a.im, a.im * ratio - a.re},
                             {a.re + a.im * ratio, a.im - a.re * ratio});
  const Real zero = up.constant(0);
  return select(isZero(divisor), {dividend.re / zero, dividend.im / zero},
                Complex{top.re / length, top.im / length} * (down / up));
}

Complex sqrt(Complex z) {
  const Real scale = scaleOf(z);
  const Complex scaled = z * scale;
  const Real large =
      call<math::SqrtOp>((abs(scaled.re) + absOfScaled(scaled)) * 0.5) / call<math::SqrtOp>(scale);
  const Real small = select(isZero(z), large, abs(z.im) / (large * 2));
  const Truth isLeft = z.re < 0;
  const Complex root{select(isLeft, small, large), withSignOf(select(isLeft, large, small), z.im)};
  return select(isInfinite(z.im), {abs(z.im), z.im}, root);
}

Complex rsqrt(Complex z) {
  const Complex root = sqrt(z);
  return select(isInfinite(root.re) | isInfinite(root.im), real(z.re.constant(0)),
                divide(real(z.re.constant(1)), root));
}

Complex exp(Complex z) {
  const Growth length = exponential(z.re);
  const Complex power{
      infiniteIfLost(length.times(call<math::CosOp>(z.im)), z.re == kInfinity, z.im),
      length.times(call<math::SinOp>(z.im))};
  // A length that has merely underflowed leaves the angle unknown.
  const Real nan = z.re.constant(kNan);
  return select(isFinite(z.re) & !isFinite(z.im), {nan, nan}, power);
}

Complex expm1(Complex z) {
  const Complex power = exp(z);
  const Real halfSine = call<math::SinOp>(z.im * 0.5);
  const Real nearZero =
      call<math::ExpM1Op>(z.re) * call<math::CosOp>(z.im) - halfSine * halfSine * 2;
  return {select(abs(z.re) < 1, nearZero, power.re - 1), power.im};
}

Complex log(Complex z) { return {logOfAbs(z, z, z.re.constant(-1)), angle(z)}; }

Complex log1p(Complex z) {
  const Complex shifted{z.re + 1, z.im};
  return {logOfAbs(shifted, z, z.re * 2), angle(shifted)};
}

/// Small whole exponents are multiplied out, so that i^2 is exactly -1.
Complex pow(Complex base, Complex exponent) {
  ImplicitLocOpBuilder& builder = *base.re.builder;
  const Real count = abs(exponent.re);
  const Complex one = real(count.constant(1));
  const Truth isWhole = (exponent.im == 0) & (count < 100) & (call<math::FloorOp>(count) == count);
  const Complex product = multiplyOut(base, select(isWhole, count, one.im));
  const Truth isInverse = exponent.re < 0;
  const Truth inRange =
      isFinite(product.re) & isFinite(product.im) & (largerPart(product) > 0x1p-1000);
  const auto yielding = [&](function_ref<Complex()> compute) {
    return [&builder, compute](OpBuilder&, Location) {
      const Complex z = compute();
      scf::YieldOp::create(builder, ValueRange{z.re.value, z.im.value});
    };
  };
  auto choice =
      scf::IfOp::create(builder, (isWhole & (!isInverse | inRange)).value,
                        yielding([&] { return select(isInverse, divide(one, product), product); }),
                        yielding([&] { return exp(exponent * log(base)); }));
  const Real ofZero = select(exponent.re > 0, one.im, count.constant(kNan));
  return select(isZero(base) & !isZero(exponent), {ofZero, ofZero},
                {{&builder, choice.getResult(0)}, {&builder, choice.getResult(1)}});
}

Complex sin(Complex z) {
  const auto [cosh, sinh] = coshAndSinh(z.im);
  return {cosh.times(call<math::SinOp>(z.re)),
          infiniteIfLost(sinh.times(call<math::CosOp>(z.re)), isInfinite(z.im), z.re)};
}

Complex cos(Complex z) {
  const auto [cosh, sinh] = coshAndSinh(z.im);
  return {infiniteIfLost(cosh.times(call<math::CosOp>(z.re)), isInfinite(z.im), z.re),
          -sinh.times(call<math::SinOp>(z.re))};
}

/// Kahan's formula, which has no difference to cancel.
Complex tanh(Complex z) {
  const Real tangent = call<math::TanOp>(z.im), sinh = call<math::SinhOp>(z.re);
  const Real secantSquared = tangent * tangent + 1;
  const Real below = secantSquared * sinh * sinh + 1;
  const Complex near{secantSquared * call<math::SqrtOp>(sinh * sinh + 1) * sinh / below,
                     tangent / below};
  const Real decay = call<math::ExpOp>(-abs(z.re));
  const Complex far{withSignOf(z.re.constant(1), z.re),
                    select(isFinite(z.im), tangent / secantSquared * 4 * decay * decay, decay)};
  const Complex value = select((abs(z.re) > 22) & (isFinite(z.im) | isInfinite(z.re)), far, near);
  return {select(z.re == 0, z.re, value.re), select(z.im == 0, z.im, value.im)};
}

Complex tan(Complex z) {
  const Complex turned = tanh({z.im, z.re});
  return {turned.im, turned.re};
}

/// -i log((x + i y) / sqrt(x^2 + y^2))
Complex atan2(Complex y, Complex x) {
  const Real scale = scaleOf({largerPart(x), largerPart(y)});
  x = x * scale;
  y = y * scale;
  const Complex ahead{x.re - y.im, x.im + y.re}, back{x.re + y.im, x.im - y.re};
  const Complex turn = log(divide(ahead, sqrt(ahead * back)));
  return {turn.im, -turn.re};
}

}  // namespace spargo::compiler::formula
