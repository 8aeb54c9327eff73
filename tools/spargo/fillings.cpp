#include "fillings.h"

#include <algorithm>
#include <cctype>
#include <regex>

#include "io/numbers.h"
#include "runtime/ops/dense/fill.h"
#include "spargo/abi.h"

namespace spargo::tool {
namespace {

Shape parseShape(const std::string& text) {
  require(std::regex_match(text, std::regex(R"(([0-9]+|\?)(x([0-9]+|\?))*)")),
          "expected a shape such as 100x32 or ?x32 after the colon, but got '", text, "'");
  Shape shape;
  for (std::size_t start = 0; start < text.size();) {
    const std::string size = text.substr(start, text.find('x', start) - start);
    shape.push_back(size == "?" ? kSpargoAnySize : io::parseNumber<std::int64_t>(size));
    start += size.size() + 1;
  }
  return shape;
}

template <typename T>
T parseValue(const std::string& text) {
  const std::size_t comma = text.find(',');
  require(comma == std::string::npos || kIsComplex<T>, "'", text,
          "' is a complex number, or has a decimal comma");
  if constexpr (std::is_integral_v<T>) {
    const std::int64_t value =
        text == "true" ? 1 : (text == "false" ? 0 : io::parseNumber<std::int64_t>(text));
    require(static_cast<T>(value) == value, text, " does not fit in ", kTypeOf<T>);
    return static_cast<T>(value);
  } else {
    const Complex<double> given{
        io::parseNumber<double>(text.substr(0, comma)),
        comma == std::string::npos ? 0 : io::parseNumber<double>(text.substr(comma + 1))};
    const T value = numericCast<T>(given);
    require(!io::overflowed(given, numericCast<Complex<double>>(value)), text, " does not fit in ",
            kTypeOf<T>);
    return value;
  }
}

}  // namespace

std::optional<Filling> parseFilling(const std::string& word) {
  static const std::string number = R"([-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf|nan))";
  static const std::regex content("ones|zeros|random|true|false|" + number + "(," + number + ")?",
                                  std::regex::icase);
  constexpr std::size_t kLongest = 400;
  const std::size_t colon = word.find(':');
  Filling filling{word.substr(0, colon)};
  if (word.size() > kLongest || !std::regex_match(filling.content, content))
    return std::nullopt;
  for (char& letter : filling.content)
    letter = static_cast<char>(std::tolower(letter));
  if (colon != std::string::npos)
    filling.shape = parseShape(word.substr(colon + 1));
  return filling;
}

Tensor fill(const std::string& content, ElementType element, const Shape& shape,
            const Format& format, std::uint64_t seed) {
  if (std::ranges::count(shape, kSpargoAnySize) > 0) {
    Shape example = shape;
    std::ranges::replace(example, std::int64_t{kSpargoAnySize}, 32);
    fail(ErrorKind::InvalidInput, "the size of dimension ",
         std::ranges::find(shape, kSpargoAnySize) - shape.begin(),
         " does not follow from the other arguments; give a shape, as in ", content, ":",
         describe(example));
  }
  if (content == "zeros")
    return zerosTensor(element, shape, format);
  if (content == "random")
    return randomTensor(element, shape, format, seed);
  Tensor tensor = onesTensor(element, shape, format);
  if (content != "ones")
    visitType(element, [&]<typename T>() {
      std::ranges::fill(tensor.values()->write<T>(), parseValue<T>(content));
    });
  return tensor;
}

}  // namespace spargo::tool
