// Numbers from and to text, whatever the locale.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "support/element_type.h"

namespace spargo::io {

/// As visitType, but with the unsigned integer of that width if `isUnsigned`.
template <typename Visitor>
auto visitValueType(ElementType type, bool isUnsigned, const Visitor& visitor) {
  return visitType(type, [&]<typename T>() {
    if constexpr (std::is_integral_v<T> && std::is_signed_v<T>)
      if (isUnsigned)
        return visitor.template operator()<std::make_unsigned_t<T>>();
    return visitor.template operator()<T>();
  });
}

/// Whether an int64_t holds the value exactly.
inline bool isWholeNumber(double value) {
  return value >= -0x1p63 && value < 0x1p63 && std::trunc(value) == value;
}

inline bool isDigits(std::string_view word) {
  return word.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Reads a whole word as int64_t, uint64_t, float or double, or fails with the cause. Takes a
/// leading plus, Fortran's 1D-3, inf and nan, and for an integer any exact spelling, such as 3.0 or
/// 1e3.
template <typename Number>
Number parseNumber(std::string_view word);

/// A word from a file, in quotes, made short and printable for a message.
std::string quote(std::string_view word);

inline constexpr std::size_t kMaxValueChars = 64;

/// Writes the shortest text that reads back as the same value, and returns its end. A complex value
/// is two numbers.
using ValueWriter = char* (*)(char* text, const std::byte* value);
ValueWriter valueWriter(ElementType type, bool isUnsigned);
std::string formatValue(ElementType type, const std::byte* value, bool isUnsigned = false);

/// Whether rounding to a narrower type made an infinity of a finite part.
bool overflowed(Complex<double> exact, Complex<double> rounded);

}  // namespace spargo::io
