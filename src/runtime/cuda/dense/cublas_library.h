// cuBLAS, loaded on first use.
#pragma once

#include "runtime/kernels/dense.h"
#include "support/shared_library.h"

namespace spargo::cuda {

const SharedLibrary& cublasLibrary();

/// As DenseKernels::blasObstacle and blasGemm.
std::string cublasObstacle(ElementType input);
void cublasGemm(Context& context, const DenseOperand& a, const DenseOperand& b,
                const DenseOperand& c, const ProductSpec& call);

}  // namespace spargo::cuda
