#include "runtime/ops/products/term_scale.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace spargo {
namespace {

using Number = Complex<double>;

/// Orders the floating-point types by their range of exponents. Integers have none.
int exponentBits(ElementType type) {
  switch (type) {
  case ElementType::F16: return 5;
  case ElementType::BF16:
  case ElementType::F32:
  case ElementType::C32: return 8;
  case ElementType::F64:
  case ElementType::C64: return 11;
  default: return 0;
  }
}

/// Keeps a real number real: times 1 + 0i, an infinity would gain a NaN.
Scalar times(Scalar left, Scalar right) {
  const auto first = left.as<Number>(), second = right.as<Number>();
  if (first.im == 0 && second.im == 0)
    return first.re * second.re;
  return first * second;
}

/// How many halvings of each term keep a sum of this many in range, if the scale would.
int halvingsFor(Number scale, std::uint64_t terms) {
  const double size = std::max(std::abs(scale.re), std::abs(scale.im));
  const auto enough = static_cast<int>(std::bit_width(std::max<std::uint64_t>(terms, 1) - 1));
  return size == 0 ? enough : std::clamp(-std::ilogb(size), 0, enough);
}

}  // namespace

void scaleTerms(ProductSpec& spec, Scalar scale, const Factor& a, const Factor& b,
                ElementType out) {
  if (isInteger(out)) {
    spec.alpha =
        static_cast<std::int64_t>(static_cast<std::uint64_t>(spec.alpha.as<std::int64_t>()) *
                                  static_cast<std::uint64_t>(scale.as<std::int64_t>()));
    return;
  }
  const bool onRight = exponentBits(b.tensor.type()) >= exponentBits(a.tensor.type());
  const int range = std::min(exponentBits((onRight ? b : a).tensor.type()), exponentBits(out));
  const auto giveToFactor = [&](Scalar share) {
    std::optional<Scalar>& own = onRight ? spec.scaleB : spec.scaleA;
    own = times(own.value_or(1), share);
  };
  if (!scale.isFinite() && range > 0)
    return giveToFactor(scale);

  // Narrower factors cannot make the sum overflow.
  const bool mayOverflow = scale.isFinite() && range == exponentBits(sumType(out));
  const int halvings = mayOverflow ? halvingsFor(scale.as<Number>(), a.columns()) : 0;
  if (halvings > 0)
    giveToFactor(std::ldexp(1.0, -halvings));
  spec.alpha = times(spec.alpha, times(scale, std::ldexp(1.0, halvings)));
}

}  // namespace spargo
