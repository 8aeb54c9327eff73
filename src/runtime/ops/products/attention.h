#pragma once

#include "runtime/kernels/attention.h"
#include "runtime/ops/products/products.h"

namespace spargo {

/// normalise(the weights of a b, at the mask's entries) values, without storing the scores. All but
/// the mask are dense, and `out` gives the result's shape and its type, f32 or f64.
Tensor attention(Context& context, const Tensor& mask, Factor a, Factor b, Factor values,
                 Tensor out, const Scoring<double>& scoring);

}  // namespace spargo
