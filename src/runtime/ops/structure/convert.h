// Changes of format, type and dimension order, done on the device. What follows from a sparse
// tensor's pattern is worked out once and kept with it.
#pragma once

#include <cstdint>
#include <span>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"

namespace spargo {

/// Dense to sparse stores the nonzeros; sparse to sparse keeps every stored entry.
Tensor convert(Context& context, const Tensor& tensor, const Format& format);

/// Dimension d of the result is dimension permutation[d] of the tensor.
Tensor transpose(Context& context, const Tensor& tensor, std::span<const std::int32_t> permutation,
                 const Format& format);

/// The same pattern with its values in another type, and conjugated if asked.
Tensor castValues(Context& context, const Tensor& tensor, ElementType type, bool conjugate = false);

}  // namespace spargo
