#pragma once

#include "compiler/export.h"

namespace spargo::frontend {

/// The whole of spargo-opt. Returns its exit status.
SPARGO_COMPILER_API int optMain(int argc, char** argv);

}  // namespace spargo::frontend
