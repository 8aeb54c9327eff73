#pragma once

#include "runtime/kernels/spgemm.h"

namespace spargo::cuda::spgemm {

/// What takes the rows of a product first. Bundles serve only a product whose pattern is new.
enum class FirstTier { Threads, Bundles, Warps };

/// May wait for the device.
FirstTier chooseFirstTier(Context& context, const CsrOperand& a, const CsrOperand& b);

}  // namespace spargo::cuda::spgemm
