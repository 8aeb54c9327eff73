#pragma once

#include "runtime/kernels/link.h"
#include "support/shared_library.h"

namespace spargo::cuda {

const SharedLibrary& ncclLibrary();
LinkKernels& linkKernels();

}  // namespace spargo::cuda
