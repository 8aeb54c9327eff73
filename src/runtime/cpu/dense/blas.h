// The machine's BLAS, loaded on first use.
#pragma once

#include "runtime/kernels/dense.h"
#include "support/shared_library.h"

namespace spargo::cpu {

const SharedLibrary& blasLibrary();

/// PyPI's build of OpenBLAS has a prefix to its names.
std::string symbolIn(const SharedLibrary& library, const std::string& name);

/// As in DenseKernels.
std::string blasObstacle(ElementType input, std::int64_t largestSize);
void blasGemm(const DenseOperand& a, const DenseOperand& b, const DenseOperand& c,
              const ProductSpec& call);

}  // namespace spargo::cpu
