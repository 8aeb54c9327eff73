#pragma once

#include "runtime/kernels/dense.h"

namespace spargo::cpu {

DenseKernels& denseKernels();

}  // namespace spargo::cpu
