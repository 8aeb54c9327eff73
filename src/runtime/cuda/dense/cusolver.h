// cuSOLVER, loaded on first use.
#pragma once

#include "runtime/kernels/factorisations.h"
#include "support/shared_library.h"

namespace spargo::cuda {

const SharedLibrary& cusolverLibrary();

FactorisationKernels& factorisationKernels();

}  // namespace spargo::cuda
