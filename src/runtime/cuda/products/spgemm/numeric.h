#pragma once

#include "runtime/core/context.h"
#include "runtime/core/scalar.h"
#include "runtime/cuda/products/spgemm/first_tier.h"
#include "runtime/cuda/products/spgemm/row_queues.h"
#include "runtime/kernels/spgemm.h"

namespace spargo::cuda::spgemm {

struct NumericJob {
  const CsrOperand &a, &b, &c;
  Scalar alpha = 1;
  bool masked = false;
  DevicePtr hits;
  /// With bundles, the columns of `c` are written too.
  FirstTier firstTier = FirstTier::Warps;
  /// Heavy rows go to warps too, whose order of addition is fixed.
  bool deterministic = false;
};

/// Goes through all chunks of rows.
void sumRows(Context& context, NumericJob job, const ProductProfile& profile);

/// Launches the tiers that the chunk needs. Defined in numeric.cuh, and instantiated in files of a
/// few types each, which keeps each quick to compile.
template <typename Value>
void sumChunk(Context& context, const NumericJob& job, const RowChunk& chunk);

}  // namespace spargo::cuda::spgemm
