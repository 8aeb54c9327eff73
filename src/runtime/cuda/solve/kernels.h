#pragma once

#include "runtime/kernels/solve.h"

namespace spargo::cuda {

SolveKernels& solveKernels();

}  // namespace spargo::cuda
