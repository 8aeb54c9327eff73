#pragma once

#include "runtime/kernels/loops.h"

namespace spargo::cuda {

LoopKernels& loopKernels();

}  // namespace spargo::cuda
