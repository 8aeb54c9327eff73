#pragma once

#include "runtime/kernels/dense.h"

namespace spargo::cuda {

DenseKernels& denseKernels();

}  // namespace spargo::cuda
