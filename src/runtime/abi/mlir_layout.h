// Between tensors and the arrays of MLIR's sparse layout: positions and coordinates level by level,
// then the values. It differs from the runtime's in that it may interleave coordinates.
#pragma once

#include <cstddef>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"

namespace spargo::abi {

/// The bytes of one item of each array.
std::vector<std::size_t> itemSizes(ElementType type, const Format& format);

/// The tensor's own buffers, except where coordinates have to be interleaved.
std::vector<BufferRef> toMlirLayout(const Tensor& tensor);

/// Checks the arrays of a sparse tensor, as assemble does.
Tensor fromMlirLayout(Context& context, ElementType type, Shape shape, const Format& format,
                      const std::vector<BufferRef>& arrays);

}  // namespace spargo::abi
