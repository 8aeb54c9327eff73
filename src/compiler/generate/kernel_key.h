// Tells which ops can share one kernel.
#pragma once

#include <cstdint>
#include <vector>

#include "compiler/generate/layout.h"

namespace spargo::compiler {

/// All that a kernel's code follows from. It means nothing outside one MLIRContext.
using KernelKey = std::vector<std::uintptr_t>;

/// The layout's recipe must not have its number yet.
KernelKey kernelKeyOf(const Schedule& schedule, const Layout& layout);

}  // namespace spargo::compiler
