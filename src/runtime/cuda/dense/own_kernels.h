#pragma once

#include "runtime/kernels/dense.h"

namespace spargo::cuda {

/// As DenseKernels::gemm.
void tiledGemm(Context& context, const DenseOperand& a, const DenseOperand& b,
               const DenseOperand& c, const ProductSpec& call);

/// c = alpha sums + beta c in a type that is its own sum type. `sums` has c's layout, and is at
/// least as large or is c.
void accumulate(Context& context, const DenseOperand& sums, const DenseOperand& c,
                const ProductSpec& call);

}  // namespace spargo::cuda
