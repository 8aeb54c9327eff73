// Runs what a GPU's host program would, with CPU kernels over memory of its own. A missing or
// stale copy then shows without a GPU.
#pragma once

#include "runtime/core/device.h"

namespace spargo::checked {

Device& device();

}  // namespace spargo::checked
