#pragma once

#include "runtime/kernels/structure.h"

namespace spargo::cpu {

/// As StructureKernels::sort.
void sortPairs(StructureKernels::SortArrays out, StructureKernels::SortArrays in,
               std::int64_t count, int bits, bool wide);

}  // namespace spargo::cpu
