// Complex functions in terms of real ones, the same on every device. Nothing on the way overflows
// or cancels unless the result does. Branch cuts, zeros, Inf and NaN are treated as NumPy treats
// them.
#pragma once

#include "compiler/math/real.h"

namespace spargo::compiler::formula {

struct Complex {
  Real re, im;
};

Real abs(Complex z);
Real angle(Complex z);
Complex sign(Complex z);
Complex divide(Complex dividend, Complex divisor);
Complex sqrt(Complex z);
Complex rsqrt(Complex z);
Complex exp(Complex z);
Complex expm1(Complex z);
Complex log(Complex z);
Complex log1p(Complex z);
Complex pow(Complex base, Complex exponent);
Complex sin(Complex z);
Complex cos(Complex z);
Complex tan(Complex z);
Complex tanh(Complex z);
Complex atan2(Complex y, Complex x);

}  // namespace spargo::compiler::formula
