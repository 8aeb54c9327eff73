#pragma once

#include "runtime/kernels/structure.h"

namespace spargo::cuda {

StructureKernels& structureKernels();

}  // namespace spargo::cuda
