#pragma once

#include "runtime/kernels/edges.h"

namespace spargo::cuda {

EdgeKernels& edgeKernels();

}  // namespace spargo::cuda
