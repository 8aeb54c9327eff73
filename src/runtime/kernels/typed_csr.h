// The typed forms of SpGEMM's operands, and arithmetic on them that host and device code share.
#pragma once

#include <cstdint>

#include "runtime/kernels/spgemm.h"
#include "support/numeric.h"

namespace spargo {

/// `Value` is void where only the pattern counts.
template <typename Index, typename Value = void>
struct TypedCsr {
  const Index* positions;
  const Index* columns;
  Value* values;
};

/// The first place in [first, last) whose item is not below `bound`, or else `last`.
template <typename Index>
SPARGO_HOST_DEVICE Index lowerBound(const Index* items, Index first, Index last, Index bound) {
  while (first < last) {
    const Index middle = first + (last - first) / 2;
    if (items[middle] < bound)
      first = middle + 1;
    else
      last = middle;
  }
  return first;
}

/// A factor that leaves values alone when it is one: (1 + 0i) times an infinity would be NaN.
template <typename Value>
class Multiplier {
public:
  explicit Multiplier(Scalar factor) : factor_(factor.as<Value>()), isOne_(factor.isOne()) {}
  SPARGO_HOST_DEVICE Value operator()(Value value) const {
    return isOne_ ? value : factor_ * value;
  }

private:
  Value factor_;
  bool isOne_;
};

template <typename Value>
struct TypedTerm {
  const Value* values;
  const void* places;
  bool widePlaces;
  Multiplier<Value> scale;

  SPARGO_HOST_DEVICE std::int64_t placeOf(std::int64_t element) const {
    if (!places)
      return element;
    return widePlaces ? static_cast<const std::int64_t*>(places)[element]
                      : static_cast<const std::int32_t*>(places)[element];
  }
};

template <typename Value>
SPARGO_HOST_DEVICE Value combineAt(Combination::Kind kind, const TypedTerm<Value>& left,
                                   const TypedTerm<Value>& right, std::int64_t element) {
  const std::int64_t inLeft = left.placeOf(element), inRight = right.placeOf(element);
  if (inLeft < 0)
    return right.scale(right.values[inRight]);
  const Value first = left.scale(left.values[inLeft]);
  if (inRight < 0)
    return first;
  const Value second = right.scale(right.values[inRight]);
  return kind == Combination::Kind::Sum ? first + second : first * second;
}

}  // namespace spargo
