#pragma once

#include "runtime/kernels/edges.h"

namespace spargo::cpu {

EdgeKernels& edgeKernels();

}  // namespace spargo::cpu
