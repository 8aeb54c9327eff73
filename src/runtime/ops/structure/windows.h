// Copies between dense tensors and evenly spaced parts of them.
#pragma once

#include <cstdint>

#include "runtime/core/tensor.h"
#include "runtime/ops/structure/indices.h"

namespace spargo::structure {

/// An element lies at `start` plus the sum of its indices times the strides.
struct Window {
  std::int64_t start;
  Shape strides;
};

Shape rowMajorStrides(const Shape& sizes);

/// The window's elements in row-major order. If they lie so already, the buffer is shared when
/// they are all of it, or when the caller `borrows`.
BufferRef readWindow(const IndexOps& ops, const Tensor& dense, const Window& window,
                     const Shape& sizes, bool borrows = false);

/// Copies a dense tensor into a window of the array at `out`.
void writeWindow(const IndexOps& ops, DevicePtr out, const Window& window, const Tensor& dense);

/// A dense tensor as [outer][middle][inner].
struct Slabs {
  std::int64_t outer, middle, inner;

  /// The middle is `count` dimensions from `first` on.
  static Slabs of(const Shape& shape, std::size_t first, std::size_t count = 1);
  std::int64_t elements() const { return elementCount({outer, middle, inner}); }
};

}  // namespace spargo::structure
