// Chooses the sparse pattern whose entries a kernel visits.
#pragma once

#include "compiler/generate/schedule.h"

namespace spargo::compiler {

/// For dense results: finds a pattern at whose absent entries there is nothing to do. Without one,
/// every iteration runs and looks its sparse sources up.
void chooseDriver(Schedule& schedule);

/// For sparse results: finds a pattern that holds all their entries. False if no kernel can have
/// it.
bool choosePattern(Schedule& schedule);

}  // namespace spargo::compiler
