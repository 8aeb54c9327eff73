// Drops entries of a sparse tensor.
#pragma once

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"

namespace spargo {

/// The entries of `tensor` at which `keep`, of i1 and over the same pattern, is set, in `format`.
/// Waits for the device, to learn how many they are.
Tensor filter(Context& context, const Tensor& tensor, const Tensor& keep, const Format& format);

}  // namespace spargo
