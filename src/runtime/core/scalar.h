#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "support/numeric.h"

namespace spargo {

/// A host number of any element type, kept without loss: a product's alpha or beta.
class Scalar {
public:
  template <typename T>
    requires std::is_arithmetic_v<T> || kIsComplex<T> || kIsHalfWidth<T>
  Scalar(T value) : floating_(numericCast<Complex<double>>(value)) {
    if constexpr (std::is_integral_v<T>) {
      integer_ = value;  // NOLINT(bugprone-signed-char-misuse): an i8 is a number.
      isInteger_ = true;
    }
  }

  template <typename T>
  SPARGO_HOST_DEVICE T as() const {
    return isInteger_ ? numericCast<T>(integer_) : numericCast<T>(floating_);
  }
  bool isZero() const { return floating_ == Complex<double>{0, 0}; }
  bool isOne() const { return floating_ == Complex<double>{1, 0}; }
  bool isFinite() const { return std::isfinite(floating_.re) && std::isfinite(floating_.im); }

private:
  Complex<double> floating_;
  std::int64_t integer_ = 0;
  bool isInteger_ = false;
};

}  // namespace spargo
