// The machine's LAPACK, loaded on first use.
#pragma once

#include "runtime/kernels/factorisations.h"
#include "support/shared_library.h"

namespace spargo::cpu {

const SharedLibrary& lapackLibrary();

FactorisationKernels& factorisationKernels();

}  // namespace spargo::cpu
