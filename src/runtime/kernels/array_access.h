// How the bodies of steps read and write their arrays.
#pragma once

#include <cstdint>

#include "runtime/kernels/steps.h"
#include "support/numeric.h"

namespace spargo {

/// Calls `visitor(Word{})` with a type of that many bytes, for code that only moves elements.
#ifdef __CUDACC__
#pragma nv_exec_check_disable
#endif
template <typename Visitor>
SPARGO_HOST_DEVICE void visitWord(std::int32_t bytes, Visitor visitor) {
  switch (bytes) {
  case 1: return visitor(std::uint8_t{});
  case 2: return visitor(std::uint16_t{});
  case 4: return visitor(std::uint32_t{});
  case 8: return visitor(std::uint64_t{});
  default: return visitor(Complex<double>{});
  }
}

/// `Memory::at<T>(DevicePtr)` is a device's way to a pointer.
template <typename Memory>
struct ArrayAccess {
  using Index = std::int64_t;

  template <typename T>
  static SPARGO_HOST_DEVICE T* at(DevicePtr data) {
    return Memory::template at<T>(data);
  }

  static SPARGO_HOST_DEVICE Index load(IndexArray array, Index i) {
    if (array.data.bits == 0)
      return i;
    if (array.bytes == 4)
      return at<std::int32_t>(array.data)[i];
    if (array.bytes == 8)
      return at<std::int64_t>(array.data)[i];
    return array.bytes == 2 ? at<std::uint16_t>(array.data)[i] : at<std::uint8_t>(array.data)[i];
  }

  static SPARGO_HOST_DEVICE void store(IndexArray array, Index i, Index value) {
    if (array.bytes == 4)
      at<std::int32_t>(array.data)[i] = static_cast<std::int32_t>(value);
    else if (array.bytes == 8)
      at<std::int64_t>(array.data)[i] = value;
    else if (array.bytes == 2)
      at<std::uint16_t>(array.data)[i] = static_cast<std::uint16_t>(value);
    else
      at<std::uint8_t>(array.data)[i] = static_cast<std::uint8_t>(value);
  }

  template <typename T>
  static SPARGO_HOST_DEVICE T loadAs(ValueArray array, Index i) {
    switch (array.type) {
    case ElementType::I1: return numericCast<T>(at<bool>(array.data)[i]);
    case ElementType::I8: return numericCast<T>(at<std::int8_t>(array.data)[i]);
    case ElementType::I16: return numericCast<T>(at<std::int16_t>(array.data)[i]);
    case ElementType::I32: return numericCast<T>(at<std::int32_t>(array.data)[i]);
    case ElementType::I64: return numericCast<T>(at<std::int64_t>(array.data)[i]);
    case ElementType::F16: return numericCast<T>(at<Half>(array.data)[i]);
    case ElementType::BF16: return numericCast<T>(at<BFloat16>(array.data)[i]);
    case ElementType::F32: return numericCast<T>(at<float>(array.data)[i]);
    case ElementType::F64: return numericCast<T>(at<double>(array.data)[i]);
    case ElementType::C32: return numericCast<T>(at<Complex<float>>(array.data)[i]);
    default: return numericCast<T>(at<Complex<double>>(array.data)[i]);
    }
  }

  static SPARGO_HOST_DEVICE void moveElement(DevicePtr out, Index to, DevicePtr in, Index from,
                                             std::int32_t bytes) {
    visitWord(bytes, [=](auto word) {
      using Word = decltype(word);
      at<Word>(out)[to] = at<Word>(in)[from];
    });
  }

  /// How many of the ascending items are below `value`, given that it is from `low` to `high`.
  static SPARGO_HOST_DEVICE Index countBelow(IndexArray items, Index low, Index high, Index value) {
    while (low < high) {
      const Index middle = low + ((high - low) >> 1);
      if (load(items, middle) < value)
        low = middle + 1;
      else
        high = middle;
    }
    return low;
  }

  struct Division {
    Index quotient, remainder;
  };
  /// For numbers that are not negative. A division of 64 bits is slow on every device.
  static SPARGO_HOST_DEVICE Division divide(Index number, Index divisor) {
    if (number < divisor)
      return {0, number};
    const Index quotient = divisor == 1 ? number
                           : number >> 32 == 0
                               ? static_cast<Index>(static_cast<std::uint32_t>(number) /
                                                    static_cast<std::uint32_t>(divisor))
                               : number / divisor;
    return {quotient, number - quotient * divisor};
  }
};

}  // namespace spargo
