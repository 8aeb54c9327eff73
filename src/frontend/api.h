// What spargo/compiler.h does, for callers whose source may be a recording.
#pragma once

#include "frontend/program.h"
#include "spargo/spargo.h"

namespace spargo::frontend {

/// As spargoCompile. The caller destroys the function.
SPARGO_COMPILER_API SpargoFunction* compileFunction(const SpargoContext* context,
                                                    const Source& source, CompileOptions options);

}  // namespace spargo::frontend
