#pragma once

#include "runtime/kernels/solve.h"

namespace spargo::cpu {

SolveKernels& solveKernels();

}  // namespace spargo::cpu
