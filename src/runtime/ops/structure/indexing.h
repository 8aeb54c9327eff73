// Reading, writing and building by vectors of indices, for dense and sparse tensors.
// structure_ops.td says what each means.
#pragma once

#include <span>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"
#include "runtime/kernels/steps.h"

namespace spargo {

/// Vectors of i32 or i64, one for each of some neighbouring dimensions.
struct Indexing {
  std::span<const Tensor> vectors;
  std::size_t dimension = 0;
  bool wraps = false;

  /// The shape of the parts that they name in a tensor of this shape.
  Shape gathered(const Shape& shape) const;
};

Tensor gather(Context& context, const Tensor& tensor, const Indexing& indexing,
              const Format& format);

/// An index out of range leaves the tensor as it was.
Tensor scatter(Context& context, const Tensor& parts, Tensor tensor, const Indexing& indexing,
               Folding folding);

/// Coordinates that come again give the very same pattern, and cost no sort.
Tensor buildFromEntries(Context& context, const Tensor& values, std::span<const Tensor> coordinates,
                        const Shape& shape, const Format& format, Folding folding);

}  // namespace spargo
