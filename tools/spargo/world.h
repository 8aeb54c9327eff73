// The ranks that an MPI launcher has started.
#pragma once

#include <memory>

#include "runtime/distributed/ranks.h"

namespace spargo::tool {

std::shared_ptr<Ranks> joinWorld();

/// Does nothing unless the world was joined. A `failure` ends the other ranks too.
void leaveWorld(const char* failure);

}  // namespace spargo::tool
