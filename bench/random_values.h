#pragma once

#include <cstdint>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"

namespace spargo::bench {

/// Random values in [-1, 1] that repeat with a prime period. The device fills gigabytes from one
/// period in no time, and the host knows every value without holding them.
class RandomValues {
public:
  RandomValues(ElementType type, std::uint64_t seed);

  /// Values 0 to count - 1, on the device.
  BufferRef buffer(Context& context, std::int64_t count) const;
  Tensor dense(Context& context, const Shape& shape) const;
  Tensor sparse(Context& context, const PatternRef& pattern) const;

  double operator[](std::int64_t index) const { return period_[index % kPeriod]; }
  /// Values first, first + stride and so on, as an array: either a part of this or `scratch`.
  const double* gather(std::int64_t first, std::int64_t stride, std::vector<double>& scratch) const;

private:
  static constexpr std::int64_t kPeriod = 65521;

  ElementType type_;
  BufferRef stored_;            ///< One period in the element type.
  std::vector<double> period_;  ///< The same numbers.
};

}  // namespace spargo::bench
