#pragma once

#include "runtime/kernels/attention.h"

namespace spargo::cuda {

AttentionKernels& attentionKernels();

}  // namespace spargo::cuda
