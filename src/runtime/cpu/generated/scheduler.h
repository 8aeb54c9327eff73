#pragma once

#include "runtime/generated/launch.h"

namespace spargo::cpu {

generated::Scheduler& scheduler();

}  // namespace spargo::cpu
