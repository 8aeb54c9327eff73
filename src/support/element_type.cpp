#include "support/element_type.h"

#include <algorithm>
#include <array>
#include <ostream>

namespace spargo {
namespace {

constexpr std::array<std::string_view, 11> kNames = {
    "i1", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64", "complex<f32>", "complex<f64>"};

}  // namespace

std::string_view nameOf(ElementType type) { return kNames.at(static_cast<std::size_t>(type)); }

std::optional<ElementType> parseElementType(std::string_view name) {
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  if (found == kNames.end())
    return std::nullopt;
  return static_cast<ElementType>(found - kNames.begin());
}

std::ostream& operator<<(std::ostream& out, ElementType type) { return out << nameOf(type); }

}  // namespace spargo
