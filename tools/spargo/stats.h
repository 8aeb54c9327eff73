#pragma once

#include <filesystem>

#include "runtime/core/stream.h"
#include "runtime/distributed/ranks.h"

namespace spargo::tool {

/// With `ranks`, all of them call it, and rank 0 writes.
void writeStats(const std::filesystem::path& path, const Stream& stream, Ranks* ranks);

}  // namespace spargo::tool
