// The bodies of the steps and predicates of kernels/steps.h, for a device's own code to loop over.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <variant>

#include "runtime/kernels/indexing_steps.h"

namespace spargo {

/// `Value` is the element type of `out` for the steps that compute values.
template <typename Memory, typename Value = void>
struct StepBodies : IndexingBodies<Memory, Value> {
  using Index = std::int64_t;
  using Base = IndexingBodies<Memory, Value>;
  using Base::divide, Base::holds, Base::load, Base::moveElement, Base::run, Base::store;

  template <typename T>
  static SPARGO_HOST_DEVICE T* at(DevicePtr data) {
    return Memory::template at<T>(data);
  }

  template <typename T>
  static SPARGO_HOST_DEVICE T loadAs(ValueArray array, Index i) {
    return Base::template loadAs<T>(array, i);
  }

  static SPARGO_HOST_DEVICE void run(const step::Gather& s, Index i) {
    store(s.out, i, load(s.in, load(s.places, i)));
  }

  static SPARGO_HOST_DEVICE void run(const step::Digit& s, Index i) {
    const Index number = load(s.in, i);
    // Sorts pack their keys by powers of two.
    const Index quotient = s.shift >= 0 ? number >> s.shift : divide(number, s.divisor).quotient;
    const bool isMask = (s.modulus & (s.modulus - 1)) == 0;
    store(s.out, i, isMask ? quotient & (s.modulus - 1) : divide(quotient, s.modulus).remainder);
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
    const Index to = load(s.to, i), from = load(s.from, i);
    visitWord(s.elementBytes, [&](auto zero) {
      using Word = decltype(zero);
      at<Word>(s.out)[to] = from < 0 ? zero : at<Word>(s.in)[from];
    });
  }

  static SPARGO_HOST_DEVICE void run(const step::Permute& s, Index i) {
    Index to = 0, from = 0;
    for (int digit = s.digits - 1; digit >= 0; --digit) {
      const auto [rest, own] = divide(i, s.sizes[digit]);
      to += own * s.outStrides[digit];
      from += own * s.strides[digit];
      i = rest;
    }
    moveElement(s.out, to, s.in, from, s.elementBytes);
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

  static SPARGO_HOST_DEVICE bool holds(const step::NonzerosOutside& p, Index i) {
    const Four four(p.in, p.columns, i);
    int nonzeros = 0;
    for (const double magnitude : four.magnitudes)
      nonzeros += magnitude != 0;
    return nonzeros < p.least || nonzeros > p.most;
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
