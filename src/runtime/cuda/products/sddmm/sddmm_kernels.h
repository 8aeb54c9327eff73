// Spargo's SDDMM kernels. A team's lanes lie side by side along the depth.
#pragma once

#include "runtime/cuda/products/dense_view.h"
#include "runtime/cuda/products/gather_plan.h"

namespace spargo::cuda {

/// All or a part of the depth. Entry (i, j) gets the dot product of row i of `left` and row j of
/// `right`.
struct SddmmPass {
  DenseView left, right;
  /// Whether the kernel may read both in vectors: they are vectorized, padded with zeros, and have
  /// a tuned type.
  bool vectorized = false;
  /// What earlier passes left for each entry; null in the first. May be the result.
  DevicePtr earlierSums;
};

/// For any type and layout.
void samplePieces(Context& context, const SddmmOperands& operands, const SddmmPass& pass,
                  const Pieces& pieces, const ProductSpec& spec);

/// For vectorized factors without scales.
void sampleGroups(Context& context, const SddmmOperands& operands, const SddmmPass& pass,
                  const RowGroups& groups, const ProductSpec& spec);

}  // namespace spargo::cuda
