#include "runtime/core/host_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "runtime/core/faults.h"

namespace spargo {

void* allocateHost(std::size_t bytes) {
  constexpr std::size_t kCacheLine = 64;
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  // Huge pages spare most page faults of a first write, and most TLB misses of a gather.
  const bool large = bytes >= 2 * kHugePage;
  void* memory = nullptr;
  if (bytes > hostMemoryBytes() || faults::strike("a host allocation") ||
      posix_memalign(&memory, large ? kHugePage : kCacheLine, bytes) != 0)
    return nullptr;
  if (large)
    madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

std::size_t hostMemoryBytes() {
  static const auto bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * getpagesize());
  return bytes;
}

}  // namespace spargo
