#include "io/numbers.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace spargo::io {
namespace {

template <typename Real>
Real parseReal(std::string_view word, std::string_view digits) {
  Real value = 0;
  if (const auto plain = fast_float::from_chars(digits.begin(), digits.end(), value);
      plain.ec == std::errc() && plain.ptr == digits.end() && !std::isinf(value))
    return value;
  std::string text(digits);
  std::ranges::replace_if(text, [](char letter) { return letter == 'd' || letter == 'D'; }, 'e');
  const char* end = text.data() + text.size();
  const auto [stop, error] = fast_float::from_chars(text.data(), end, value);
  if (error == std::errc::invalid_argument || stop != end) {
    require(word.find(',') == std::string_view::npos, quote(word),
            " has a comma: write decimals with a point, and put spaces between numbers");
    fail(ErrorKind::InvalidInput, quote(word), " is not a number");
  }
  const bool spellsInfinity = text.find_first_of("iI") != std::string::npos;
  require(!std::isinf(value) || spellsInfinity, "the value ", quote(word), " does not fit ",
          kTypeOf<Real>);
  return value;
}

template <typename Integer>
Integer parseInteger(std::string_view word, std::string_view digits) {
  Integer value = 0;
  const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error == std::errc() && stop == digits.end())
    return value;
  const auto real = parseReal<double>(word, digits);
  require(std::trunc(real) == real, quote(word), " is not a whole number");
  // From here on a double may have rounded what was written.
  require(std::abs(real) < 0x1p53, quote(word), " is too large to read as a 64-bit integer");
  require(real >= 0 || std::is_signed_v<Integer>, quote(word),
          " is negative, but the values are unsigned");
  return static_cast<Integer>(real);
}

template <typename T>
char* writeNumber(char* text, T value) {
  if constexpr (kIsComplex<T>) {
    text = writeNumber(text, value.re);
    *text++ = ' ';
    return writeNumber(text, value.im);
  } else {
    return std::to_chars(text, text + kMaxValueChars / 2 - 1, numericCast<SumOf<T>>(value)).ptr;
  }
}

}  // namespace

template <typename Number>
Number parseNumber(std::string_view word) {
  const std::string_view digits = word.substr(word.starts_with('+') && !word.starts_with("+-"));
  if constexpr (std::is_integral_v<Number>)
    return parseInteger<Number>(word, digits);
  else
    return parseReal<Number>(word, digits);
}

template std::int64_t parseNumber(std::string_view);
template std::uint64_t parseNumber(std::string_view);
template float parseNumber(std::string_view);
template double parseNumber(std::string_view);

std::string quote(std::string_view word) {
  constexpr std::size_t kMaxShown = 40;
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string text = "'";
  for (const unsigned char letter : word.substr(0, kMaxShown)) {
    if (letter >= ' ' && letter <= '~')
      text += static_cast<char>(letter);
    else
      text += {'\\', 'x', kHex[letter / 16], kHex[letter % 16]};
  }
  return text + (word.size() > kMaxShown ? "...'" : "'");
}

ValueWriter valueWriter(ElementType type, bool isUnsigned) {
  return visitValueType(type, isUnsigned, []<typename T>() -> ValueWriter {
    return [](char* text, const std::byte* value) {
      return writeNumber(text, *reinterpret_cast<const T*>(value));
    };
  });
}

std::string formatValue(ElementType type, const std::byte* value, bool isUnsigned) {
  std::array<char, kMaxValueChars> text;
  return {text.data(), valueWriter(type, isUnsigned)(text.data(), value)};
}

bool overflowed(Complex<double> exact, Complex<double> rounded) {
  return std::isinf(rounded.re) != std::isinf(exact.re) ||
         std::isinf(rounded.im) != std::isinf(exact.im);
}

}  // namespace spargo::io
