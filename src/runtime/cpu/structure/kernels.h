#pragma once

#include "runtime/kernels/structure.h"

namespace spargo::cpu {

StructureKernels& structureKernels();

}  // namespace spargo::cpu
