// The machine's BLAS, loaded on first use.
#pragma once

#include "runtime/kernels/dense.h"
#include "support/shared_library.h"

namespace spargo::cpu {

const SharedLibrary& blasLibrary();

/// As in DenseKernels.
std::string blasObstacle(ElementType input, std::int64_t largestSize);
void blasGemm(const DenseOperand& a, const DenseOperand& b, const DenseOperand& c,
              const ProductSpec& call);

}  // namespace spargo::cpu
