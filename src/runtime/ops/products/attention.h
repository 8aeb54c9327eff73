#pragma once

#include "runtime/ops/products/products.h"

namespace spargo {

struct AttentionOptions {
  double scale = 1;
  bool scaleByMask = false;
  /// Whether each row of scores goes through a softmax, rather than being divided by its sum.
  bool softmax = false;
};

/// normalise(scale a b, at the mask's entries) values, without storing the scores. All but the mask
/// are dense, and `out` gives the result's shape and its type, f32 or f64.
Tensor attention(Context& context, const Tensor& mask, Factor a, Factor b, Factor values,
                 Tensor out, const AttentionOptions& options);

}  // namespace spargo
