// Slices, concatenation and reshaping, for dense and sparse tensors. structure_ops.td says what
// each means. A sparse operand costs time and memory for its entries alone.
#pragma once

#include <span>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"

namespace spargo {

struct Slice {
  Shape offsets, sizes, strides;
};

/// A slice that reaches outside the tensor is ErrorKind::OutOfRange.
Tensor slice(Context& context, const Tensor& tensor, Slice slice, const Format& format,
             bool borrows = false);

Tensor insertSlice(Context& context, const Tensor& part, Tensor tensor, const Shape& offsets,
                   const Shape& strides);

Tensor concatenate(Context& context, std::span<const Tensor> parts, std::size_t dimension,
                   const Format& format);

Tensor reshape(Context& context, const Tensor& tensor, const Shape& shape, const Format& format);

}  // namespace spargo
