// Tensors that stand in for real data, made on the host.
#pragma once

#include <cstdint>

#include "runtime/core/tensor.h"

namespace spargo {

/// A sparse format then stores no more than it must.
Tensor zerosTensor(ElementType type, const Shape& shape, const Format& format = {});

/// A sparse format then stores every element.
Tensor onesTensor(ElementType type, const Shape& shape, const Format& format = {});

/// Values are uniform in [-1, 1), or whole numbers from -4 to 4, and depend on the seed alone. A
/// sparse format gets up to 16 entries a row, or as many as an n:m format holds. The values are
/// those of a larger tensor from its element `first` on.
Tensor randomTensor(ElementType type, const Shape& shape, const Format& format, std::uint64_t seed,
                    std::int64_t first = 0);

}  // namespace spargo
