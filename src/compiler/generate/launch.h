// The program's side of a generated kernel: the ops that stand in for its linalg.generic.
#pragma once

#include "compiler/generate/layout.h"

namespace spargo::compiler {

/// Builds the pattern that the schedule's driver is to be, if that is a new one.
void createNewPattern(Schedule& schedule);

/// For a schedule that filters: gives the op a second result that says which entries are present.
void addKeepFlags(Schedule& schedule);

/// Replaces the schedule's op by a spargo.launch.
void replaceByLaunch(const Schedule& schedule, const Layout& layout);

}  // namespace spargo::compiler
