#pragma once

#include "compiler/generate/schedule.h"

namespace spargo::compiler {

/// Fills in what the schedule's op reads: its sources, arguments, gathered tensors and scalars.
/// Returns why a kernel cannot read them, or nothing.
std::optional<std::string> collectSources(Schedule& schedule);

}  // namespace spargo::compiler
