#pragma once

#include "compiler/generate/schedule.h"

namespace spargo::compiler {

/// Whether only loops and branches lie between the op and its function. Any other op with a region
/// becomes a host kernel, with all that is in it.
bool isUnderPlainControlFlow(mlir::Operation* op);

/// Fills in what the schedule's op reads: its sources, arguments, gathered tensors and scalars.
/// Returns why a kernel cannot read them, or nothing.
std::optional<std::string> collectSources(Schedule& schedule);

}  // namespace spargo::compiler
