#pragma once

#include <cstdint>

#include "runtime/core/context.h"

namespace spargo::cuda::spgemm {

/// Replaces each of `count` indices by the sum of those before it, and appends the sum of all.
/// Unless `total` is null, that goes there too as an int64_t, which holds what an index may not.
void takePrefixSums(Context& context, DevicePtr indices, bool wide, std::int64_t count,
                    DevicePtr total = {});

}  // namespace spargo::cuda::spgemm
