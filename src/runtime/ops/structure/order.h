// Sorting and searching by value. NaN counts as largest, and complex numbers go by their real
// parts.
#pragma once

#include <utility>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"

namespace spargo {

/// A dense tensor stably sorted along its last dimension, and the order of i64 that does it.
std::pair<Tensor, Tensor> sort(Context& context, const Tensor& tensor, bool descending,
                               bool isUnsigned);

/// For each needle, how many items of the sorted vector lie below it, or with `right` not above it.
Tensor search(Context& context, const Tensor& sorted, const Tensor& needles, bool right,
              bool isUnsigned);

}  // namespace spargo
