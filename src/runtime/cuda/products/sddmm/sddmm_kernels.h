// Spargo's SDDMM kernels. A team's lanes lie side by side along the depth.
#pragma once

#include "runtime/cuda/products/dense_view.h"
#include "runtime/cuda/products/gather_plan.h"

namespace spargo::cuda {

/// Entry (i, j) is the dot product of row i of `left` and row j of `right`.
struct SddmmFactors {
  DenseView left, right;
  /// Whether the kernel may read both in vectors: they are vectorized, padded with zeros, and have
  /// a tuned type.
  bool vectorized;
};

/// For any type and layout.
void samplePieces(Context& context, const SddmmOperands& operands, const SddmmFactors& factors,
                  const Pieces& pieces, const ProductSpec& spec);

/// For vectorized factors.
void sampleGroups(Context& context, const SddmmOperands& operands, const SddmmFactors& factors,
                  const RowGroups& groups, const ProductSpec& spec);

}  // namespace spargo::cuda
