#pragma once

#include <cstddef>

namespace spargo {

/// Memory aligned to a cache line, to be released with std::free. Null when there is none.
void* allocateHost(std::size_t bytes);

/// The host's physical memory, in bytes.
std::size_t hostMemoryBytes();

}  // namespace spargo
