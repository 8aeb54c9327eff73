#pragma once

#include "runtime/generated/launch.h"

namespace spargo::cuda {

generated::Scheduler& scheduler();

}  // namespace spargo::cuda
