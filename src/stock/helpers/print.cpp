#include "stock/helpers/print.h"

#include <array>
#include <charconv>
#include <cstdio>
#include <cstring>

namespace spargo {
namespace {

std::string formatList(std::span<const std::int64_t> numbers) {
  std::string text;
  for (const std::int64_t number : numbers)
    text += (text.empty() ? "" : ", ") + std::to_string(number);
  return "[" + text + "]";
}

void appendElements(std::string& text, const Memref& memref, ElementType type, bool isIndex,
                    std::size_t dimension, std::int64_t offset) {
  if (dimension == memref.sizes.size()) {
    text += formatElement(memref.data + offset * static_cast<std::int64_t>(sizeOf(type)), type,
                          isIndex);
    return;
  }
  const bool innermost = dimension + 1 == memref.sizes.size();
  const std::string separator = (innermost ? ", " : ", \n") + std::string(dimension + 1, ' ');
  text += '[';
  for (std::int64_t index = 0; index < memref.sizes[dimension]; ++index) {
    if (index > 0)
      text += separator;
    appendElements(text, memref, type, isIndex, dimension + 1,
                   offset + index * memref.strides[dimension]);
  }
  text += ']';
}

}  // namespace

void printText(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

std::string formatReal(double value) {
  std::array<char, 32> text;
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::general, 6).ptr};
}

std::string formatElement(const std::byte* element, ElementType type, bool isIndex) {
  return visitType(type, [&]<typename T>() -> std::string {
    T value;
    std::memcpy(&value, element, sizeof(T));
    if constexpr (kIsComplex<T>)
      return "(" + formatReal(value.re) + "," + formatReal(value.im) + ")";
    else if constexpr (std::is_same_v<T, std::int8_t>)
      return std::string(1, static_cast<char>(value));  // MLIR shows bytes as characters.
    else if constexpr (std::is_integral_v<T>)
      return isIndex ? std::to_string(static_cast<std::uint64_t>(value)) : std::to_string(value);
    else
      return formatReal(numericCast<double>(value));
  });
}

std::string formatMemrefLayout(const Memref& memref) {
  return concat("base@ = ", static_cast<const void*>(memref.data), " rank = ", memref.sizes.size(),
                " offset = ", memref.offset, " sizes = ", formatList(memref.sizes),
                " strides = ", formatList(memref.strides));
}

std::string formatMemref(const Memref& memref, ElementType type, bool isIndex) {
  std::string elements;
  appendElements(elements, memref, type, isIndex, 0, memref.offset);
  if (memref.sizes.empty())
    elements = "[" + elements + "]";
  return formatMemrefLayout(memref) + " data = \n" + elements + "\n";
}

}  // namespace spargo
