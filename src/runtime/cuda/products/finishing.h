// A product's epilogue and following dot product, where its own kernel cannot do them.
#pragma once

#include "runtime/kernels/products.h"

namespace spargo::cuda {

/// Does to a scaled output what else the call asks for, in one launch or none.
void finishAfterwards(Context& context, const DenseOperand& output, const ProductSpec& spec);

/// Where the blocks of a launch leave their parts of a dot product. Kept for the stream.
struct DotScratch {
  /// With room for `count` sums of f32 or f64.
  static std::shared_ptr<DotScratch> of(Context& context, std::int64_t count);

  DeviceMemory parts;
  DeviceMemory arrivals;  ///< One counter, zero between launches.
};

}  // namespace spargo::cuda
