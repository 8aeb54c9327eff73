// Element types as run-time values, and the way from there to a template argument.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string_view>
#include <type_traits>

#include "support/error.h"
#include "support/numeric.h"

namespace spargo {

/// The numbers are part of the C interface. C32 is two f32, C64 is two f64, and I1 takes a byte.
enum class ElementType : std::int32_t { I1, I8, I16, I32, I64, F16, BF16, F32, F64, C32, C64 };

/// Calls `visitor.template operator()<T>()` with the C++ type of `type`:
///   visitType(type, [&]<typename T>() { ... });
template <typename Visitor>
constexpr decltype(auto) visitType(ElementType type, Visitor&& visitor) {
  switch (type) {
  case ElementType::I1: return visitor.template operator()<bool>();
  case ElementType::I8: return visitor.template operator()<std::int8_t>();
  case ElementType::I16: return visitor.template operator()<std::int16_t>();
  case ElementType::I32: return visitor.template operator()<std::int32_t>();
  case ElementType::I64: return visitor.template operator()<std::int64_t>();
  case ElementType::F16: return visitor.template operator()<Half>();
  case ElementType::BF16: return visitor.template operator()<BFloat16>();
  case ElementType::F32: return visitor.template operator()<float>();
  case ElementType::F64: return visitor.template operator()<double>();
  case ElementType::C32: return visitor.template operator()<Complex<float>>();
  case ElementType::C64: return visitor.template operator()<Complex<double>>();
  }
  fail(ErrorKind::InvalidInput, "unknown element type ", static_cast<int>(type));
}

// Named visitors, as nvcc 13.0 crashes on template lambdas in constant expressions.
namespace detail {

template <typename Wanted>
struct IsType {
  template <typename T>
  constexpr bool operator()() const {
    return std::is_same_v<T, Wanted>;
  }
};

template <typename T>
constexpr ElementType findType() {
  auto type = ElementType::I1;
  while (!visitType(type, IsType<T>{}))
    type = static_cast<ElementType>(static_cast<int>(type) + 1);
  return type;
}

struct SizeOfType {
  template <typename T>
  constexpr std::size_t operator()() const {
    return sizeof(T);
  }
};

struct SumOfType {
  template <typename T>
  constexpr ElementType operator()() const {
    return findType<SumOf<T>>();
  }
};

}  // namespace detail

template <typename T>
inline constexpr ElementType kTypeOf = detail::findType<T>();

constexpr std::size_t sizeOf(ElementType type) { return visitType(type, detail::SizeOfType{}); }

/// The type in which products of `type` are summed.
constexpr ElementType sumType(ElementType type) { return visitType(type, detail::SumOfType{}); }

constexpr bool isInteger(ElementType type) { return type <= ElementType::I64; }
constexpr bool isComplex(ElementType type) { return type >= ElementType::C32; }

/// MLIR's spelling: "f32", "complex<f64>".
std::string_view nameOf(ElementType type);
std::optional<ElementType> parseElementType(std::string_view name);
std::ostream& operator<<(std::ostream& out, ElementType type);

}  // namespace spargo
