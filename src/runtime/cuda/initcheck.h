// Keeps compute-sanitizer's initcheck from blaming Spargo for what the vendor's libraries do.
#pragma once

#include <cstddef>

#include "runtime/core/context.h"
#include "runtime/kernels/operands.h"

namespace spargo::cuda {

/// Tells the tool, if it is there, that these bytes are defined. It writes nothing.
void markDefined(Context& context, DevicePtr memory, std::size_t bytes);

/// For a dense product's result. On sm_90 the libraries store it in a way that the tool misses.
inline void markDefined(Context& context, const DenseOperand& result) {
  markDefined(context, result.values, result.rows * result.columns * sizeOf(result.type));
}

}  // namespace spargo::cuda
