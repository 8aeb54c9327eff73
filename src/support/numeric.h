// The element types that C++ lacks, usable in host and CUDA code alike.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#include <cuda_fp16.h>
#define SPARGO_HOST_DEVICE __host__ __device__
#else
#define SPARGO_HOST_DEVICE
#endif

namespace spargo {

/// IEEE binary16. For storage alone: arithmetic goes through float.
struct Half {
  std::uint16_t bits;

  Half() = default;
#ifdef __CUDACC__
  SPARGO_HOST_DEVICE explicit Half(float value) : bits(__half_as_ushort(__float2half(value))) {}
  SPARGO_HOST_DEVICE explicit operator float() const {
    return __half2float(__ushort_as_half(bits));
  }
#else
  explicit Half(float value) : bits(std::bit_cast<std::uint16_t>(static_cast<_Float16>(value))) {}
  explicit operator float() const { return std::bit_cast<_Float16>(bits); }
#endif
};

/// The upper half of a float. For storage alone: arithmetic goes through float.
struct BFloat16 {
  std::uint16_t bits;

  BFloat16() = default;
  SPARGO_HOST_DEVICE explicit BFloat16(float value) {
    const auto wide = __builtin_bit_cast(std::uint32_t, value);
    const bool isNan = (wide & 0x7fffffffU) > 0x7f800000U;
    const std::uint32_t toNearestEven = 0x7fffU + ((wide >> 16) & 1U);
    bits = static_cast<std::uint16_t>((isNan ? wide | 0x400000U : wide + toNearestEven) >> 16);
  }
  SPARGO_HOST_DEVICE explicit operator float() const {
    return __builtin_bit_cast(float, std::uint32_t{bits} << 16);
  }
};

template <typename Real>
struct alignas(2 * sizeof(Real)) Complex {
  using Part = Real;
  Real re, im;

  friend SPARGO_HOST_DEVICE Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend SPARGO_HOST_DEVICE Complex operator-(Complex a) { return {-a.re, -a.im}; }
  friend SPARGO_HOST_DEVICE Complex operator-(Complex a, Complex b) { return a + -b; }
  friend SPARGO_HOST_DEVICE Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  friend SPARGO_HOST_DEVICE bool operator==(Complex a, Complex b) {
    return a.re == b.re && a.im == b.im;
  }
  SPARGO_HOST_DEVICE Complex& operator+=(Complex other) { return *this = *this + other; }
};

template <typename T>
inline constexpr bool kIsComplex = false;
template <typename Real>
inline constexpr bool kIsComplex<Complex<Real>> = true;

template <typename T>
inline constexpr bool kIsHalfWidth = std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>;

/// The type in which products of T are summed.
template <typename T>
using SumOf = std::conditional_t<
    kIsHalfWidth<T>, float,
    std::conditional_t<std::is_integral_v<T> && (sizeof(T) < 4), std::int32_t, T>>;

/// The number as a float. One that does not fit gets an odd last bit, which keeps it off the ties
/// of any narrower type, so that rounding it again gives what one rounding would.
template <typename From>
SPARGO_HOST_DEVICE float roundToOdd(From value) {
  if constexpr (std::is_integral_v<From> && sizeof(From) == 8) {
    // A double cannot hold the lowest bits of a huge integer, so they leave their mark in the next.
    const From low = value & 0x7ff;
    const bool huge = value >> 53 != 0 && value >> 53 != static_cast<From>(-1);
    return roundToOdd(static_cast<double>(huge && low != 0 ? (value - low) | 0x800 : value));
  } else if constexpr (sizeof(From) < 4 || std::is_same_v<From, float>) {
    return static_cast<float>(value);
  } else {
    const auto exact = static_cast<double>(value);
    const auto nearest = static_cast<float>(exact);
    if (!(nearest < exact || nearest > exact))
      return nearest;
    const bool overshoots = (nearest > exact) == (exact > 0);
    return __builtin_bit_cast(float,
                              (__builtin_bit_cast(std::uint32_t, nearest) - overshoots) | 1U);
  }
}

/// Converts between any two element types, with one rounding. Complex to real drops the imaginary
/// part.
template <typename To, typename From>
SPARGO_HOST_DEVICE To numericCast(From value) {
  if constexpr (std::is_same_v<To, From>)
    return value;
  else if constexpr (kIsComplex<To> && kIsComplex<From>)
    return {numericCast<typename To::Part>(value.re), numericCast<typename To::Part>(value.im)};
  else if constexpr (kIsComplex<To>)
    return {numericCast<typename To::Part>(value), 0};
  else if constexpr (kIsComplex<From>)
    return numericCast<To>(value.re);
  else if constexpr (kIsHalfWidth<To>)
    return To(roundToOdd(value));
  else if constexpr (kIsHalfWidth<From>)
    return static_cast<To>(static_cast<float>(value));
  else
    return static_cast<To>(value);
}

template <typename T>
SPARGO_HOST_DEVICE T conjugate(T value) {
  if constexpr (kIsComplex<T>)
    value.im = -value.im;
  return value;
}

template <typename T>
SPARGO_HOST_DEVICE bool isZero(T value) {
  return numericCast<SumOf<T>>(value) == SumOf<T>{};
}

template <typename Integer>
SPARGO_HOST_DEVICE constexpr Integer ceilDiv(Integer count, std::type_identity_t<Integer> group) {
  return count / group + (count % group != 0);
}

}  // namespace spargo
