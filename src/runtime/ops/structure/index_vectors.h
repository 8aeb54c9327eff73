// The vectors of indices that programs bring.
#pragma once

#include <span>
#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/ops/structure/indices.h"

namespace spargo::structure {

struct IndexVectors {
  std::vector<Indices> indices;
  std::vector<Survey> surveys;  ///< Of the vectors as they were given.

  std::int64_t count() const { return indices.front().count; }
  /// Whether the tuples of indices are known to ascend strictly.
  bool ascend() const { return surveys.front().disorder == 0 && surveys.front().least >= 0; }
};

/// Vectors of one length, for the dimensions of `shape` from `first` on. With `wraps`, -1 is the
/// last index. One out of range is ErrorKind::OutOfRange. Waits for the device, unless it has
/// lately seen the same buffers unchanged.
IndexVectors checkIndices(const IndexOps& ops, std::span<const Tensor> vectors, const Shape& shape,
                          std::size_t first, bool wraps);

[[noreturn]] void failOutOfRange(std::int64_t index, std::size_t dimension, std::int64_t size);

}  // namespace spargo::structure
