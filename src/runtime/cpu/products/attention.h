#pragma once

#include "runtime/kernels/attention.h"

namespace spargo::cpu {

AttentionKernels& attentionKernels();

}  // namespace spargo::cpu
