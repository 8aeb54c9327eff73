// The bodies of the steps and predicates of kernels/structure.h, for a device's own code to loop
// over. `Memory::at<T>(DevicePtr)` is that device's way to a pointer.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <variant>

#include "runtime/kernels/structure.h"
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

/// `Value` is the element type of `out` for the steps that compute values.
template <typename Memory, typename Value = void>
struct StepBodies {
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

  static SPARGO_HOST_DEVICE void run(const step::Gather& s, Index i) {
    store(s.out, i, load(s.in, load(s.places, i)));
  }

  static SPARGO_HOST_DEVICE void run(const step::Digit& s, Index i) {
    const Index quotient = load(s.in, i) / s.divisor;
    store(s.out, i, s.modulus == 0 ? quotient : quotient % s.modulus);
  }

  static SPARGO_HOST_DEVICE void run(const step::Affine& s, Index i) {
    store(s.out, i, load(s.a, i) * s.scaleA + load(s.b, i) * s.scaleB + s.offset);
  }

  static SPARGO_HOST_DEVICE void run(const step::FillGroups& s, Index i) {
    Index next = load(s.positions, i);
    const Index end = load(s.positions, i + 1);
    Index padding = s.stored - (end - next);
    Index coordinate = 0;
    for (Index slot = i * s.stored; slot < (i + 1) * s.stored; ++slot, ++coordinate) {
      if (next < end && (padding == 0 || load(s.coordinates, next) == coordinate)) {
        coordinate = load(s.coordinates, next);
        store(s.slots, next++, slot);
      } else {
        --padding;
      }
      store(s.out, slot, coordinate);
    }
  }

  static SPARGO_HOST_DEVICE void run(const step::Move& s, Index i) {
    moveElement(s.out, load(s.to, i), s.in, load(s.from, i), s.elementBytes);
  }

  static SPARGO_HOST_DEVICE void run(const step::Permute& s, Index i) {
    Index from = 0;
    Index rest = i;
    for (int digit = s.digits - 1; digit >= 0; --digit) {
      from += rest % s.sizes[digit] * s.strides[digit];
      rest /= s.sizes[digit];
    }
    moveElement(s.out, i, s.in, from, s.elementBytes);
  }

  static SPARGO_HOST_DEVICE void run(const step::Cast& s, Index i) {
    const auto value = loadAs<Value>(s.in, i);
    at<Value>(s.out.data)[i] = s.conjugate ? conjugate(value) : value;
  }

  static SPARGO_HOST_DEVICE void run(const step::Scale& s, Index i) {
    using Wide = SumOf<Value>;
    at<Value>(s.out.data)[i] = numericCast<Value>(numericCast<Wide>(s.factor.as<Value>()) *
                                                  numericCast<Wide>(at<Value>(s.in)[i]));
  }

  static SPARGO_HOST_DEVICE void run(const step::SumRuns& s, Index i) {
    const Index end = i + 1 < s.runs ? load(s.starts, i + 1) : s.total;
    Index k = load(s.starts, i);
    auto sum = numericCast<SumOf<Value>>(at<Value>(s.in)[load(s.order, k)]);
    while (++k < end)
      sum += numericCast<SumOf<Value>>(at<Value>(s.in)[load(s.order, k)]);
    at<Value>(s.out.data)[i] = numericCast<Value>(sum);
  }

  /// A group of four along a row. Past the row's end its magnitudes are 0.
  struct Four {
    SPARGO_HOST_DEVICE Four(ValueArray values, Index columns, Index group) {
      const Index groupsInRow = ceilDiv(columns, 4), column = group % groupsInRow * 4;
      first = group / groupsInRow * columns + column;
      for (int j = 0; j < 4 && column + j < columns; ++j) {
        const auto [re, im] = loadAs<Complex<double>>(values, first + j);
        const double magnitude = im == 0 ? std::fabs(re) : std::hypot(re, im);
        magnitudes[j] = std::isnan(magnitude) ? INFINITY : magnitude;
      }
    }

    Index first;
    double magnitudes[4] = {};
  };

  static SPARGO_HOST_DEVICE void run(const step::PruneFours& s, Index i) {
    const Four four({s.out, s.type}, s.columns, i);
    for (int j = 0; j < 4; ++j) {
      const double own = four.magnitudes[j];
      int ahead = 0;
      for (int other = 0; other < 4; ++other)
        ahead += other < j ? four.magnitudes[other] >= own : four.magnitudes[other] > own;
      if (own != 0 && ahead >= 2)
        visitWord(s.elementBytes,
                  [&](auto zero) { at<decltype(zero)>(s.out)[four.first + j] = zero; });
    }
  }

  static SPARGO_HOST_DEVICE void run(const step::SkipZeros& s, Index i) {
    if constexpr (!std::is_integral_v<Value>) {
      using Sum = SumOf<Value>;
      Value& out = at<Value>(s.out.data)[i];
      if (const auto [re, im] = numericCast<Complex<double>>(out);
          std::isfinite(re) && std::isfinite(im))
        return;
      const Index row = s.isOutColumnMajor ? i % s.rows : i / s.columns;
      const Index column = s.isOutColumnMajor ? i / s.rows : i % s.columns;
      Sum sum{};
      for (Index k = 0; k < s.depth; ++k)
        if (const auto weight = loadAs<Sum>(s.a, row * s.depth + k); !isZero(weight))
          sum += weight *
                 loadAs<Sum>(s.b, s.isBColumnMajor ? column * s.depth + k : k * s.columns + column);
      sum = numericCast<Sum>(s.alpha) * sum;
      if (s.before.bits != 0)
        sum += numericCast<Sum>(s.beta) * numericCast<Sum>(at<Value>(s.before)[i]);
      out = numericCast<Value>(sum);
    }
  }

  static SPARGO_HOST_DEVICE bool holds(const step::CrowdedFour& p, Index i) {
    const Four four(p.in, p.columns, i);
    int nonzeros = 0;
    for (const double magnitude : four.magnitudes)
      nonzeros += magnitude != 0;
    return nonzeros > 2;
  }

  static SPARGO_HOST_DEVICE bool holds(const step::Outside& p, Index i) {
    const Index value = load(p.in, i);
    return value < 0 || value > p.last;
  }

  static SPARGO_HOST_DEVICE bool holds(const step::Compare& p, Index i) {
    if (i == 0)
      return (p.relations & step::Compare::Greater) != 0;
    for (int key = 0; key < p.keyCount; ++key) {
      const Index here = load(p.keys[key], i);
      const Index before = load(p.keys[key], i - 1);
      if (here != before)
        return (p.relations & (here < before ? step::Compare::Less : step::Compare::Greater)) != 0;
    }
    return (p.relations & step::Compare::Equal) != 0;
  }

  static SPARGO_HOST_DEVICE bool holds(const step::Nonzero& p, Index i) {
    return !isZero(loadAs<Complex<double>>(p.in, i));
  }
};

/// Calls `visitor(StepBodies<Memory, Value>{}, theStep)` with the step's own type and value type.
template <typename Memory, typename Visitor>
void visitStep(const Step& anyStep, Visitor visitor) {
  std::visit(
      [&](const auto& s) {
        if constexpr (std::is_same_v<decltype(s.out), ValueArray>)
          visitType(s.out.type, [&]<typename T>() { visitor(StepBodies<Memory, T>{}, s); });
        else
          visitor(StepBodies<Memory>{}, s);
      },
      anyStep);
}

}  // namespace spargo
