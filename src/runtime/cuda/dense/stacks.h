// What the vendor's libraries need done for them on a stack of matrices.
#pragma once

#include "runtime/kernels/factorisations.h"

namespace spargo::cuda {

/// An array of the matrices' addresses, as batched routines take it.
DeviceMemory addressesOf(Context& context, const MatrixStack& stack);

/// Sets the status of each square matrix that has a zero on its diagonal.
void markZeroDiagonals(Context& context, const MatrixStack& stack, const MatrixStack& status);

}  // namespace spargo::cuda
