// How the steps combine and order values.
#pragma once

#include <cstdint>
#include <type_traits>

#include "runtime/kernels/steps.h"
#include "support/numeric.h"

namespace spargo {

/// The type in which values of T are folded.
template <typename T>
using FoldedAs = std::conditional_t<kIsHalfWidth<T>, float, T>;

template <typename T>
SPARGO_HOST_DEVICE bool isNan(T value) {
  return !(value == value);  // NOLINT(misc-redundant-expression)
}

/// An unsigned integer, as wide as the real type, that is ordered as the value is. Both zeros are
/// equal, and every NaN is last.
template <typename T>
SPARGO_HOST_DEVICE std::uint64_t orderKey(T value, bool isUnsigned) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << (8 * sizeof(T) - 1), kAll = 2 * kSign - 1;
  if constexpr (std::is_integral_v<T>) {
    const bool isSigned = !isUnsigned && !std::is_same_v<T, bool>;
    return (static_cast<std::uint64_t>(value) & kAll) ^ (isSigned ? kSign : 0);
  } else {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    const std::uint64_t bits = value == 0 ? 0 : __builtin_bit_cast(Bits, value);
    return isNan(value) ? kAll : bits ^ ((bits & kSign) != 0 ? kAll : kSign);
  }
}

template <typename T>
SPARGO_HOST_DEVICE bool isBelow(T a, T b, bool isUnsigned) {
  if constexpr (kIsComplex<T>)
    return a.re < b.re || (a.re == b.re && a.im < b.im);
  else if constexpr (std::is_integral_v<T>)
    return orderKey(a, isUnsigned) < orderKey(b, isUnsigned);
  else
    return a < b;
}

/// Integers wrap, and for booleans a sum is `or`.
template <typename T>
SPARGO_HOST_DEVICE T fold(T a, T b, Folding folding) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  switch (folding.fold) {
  case Fold::Add: return static_cast<T>(static_cast<Wrapping>(a) + static_cast<Wrapping>(b));
  case Fold::Mul:
    if constexpr (std::is_same_v<T, bool>)
      return a && b;
    else
      return static_cast<T>(static_cast<Wrapping>(a) * static_cast<Wrapping>(b));
  case Fold::Min: return isNan(b) || (!isNan(a) && isBelow(b, a, folding.isUnsigned)) ? b : a;
  case Fold::Max: return isNan(b) || (!isNan(a) && isBelow(a, b, folding.isUnsigned)) ? b : a;
  case Fold::MinNumber: return isNan(a) || isBelow(b, a, folding.isUnsigned) ? b : a;
  case Fold::MaxNumber: return isNan(a) || isBelow(a, b, folding.isUnsigned) ? b : a;
  case Fold::Last: return b;
  default:
    if constexpr (std::is_integral_v<T>)
      return static_cast<T>(folding.fold == Fold::And  ? a & b
                            : folding.fold == Fold::Or ? a | b
                                                       : a ^ b);
    else
      return b;
  }
}

}  // namespace spargo
