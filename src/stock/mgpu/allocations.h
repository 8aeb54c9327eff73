// The memory that mgpuMemAlloc has handed out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "runtime/core/stream.h"

namespace spargo::mgpu {

/// Device memory, or else host memory that the device can address.
struct Allocation {
  std::size_t bytes = 0;
  DeviceMemory device;
  std::shared_ptr<void> host;
  std::unique_ptr<HostMapping> mapping;
};

/// Safe across threads.
class Allocations {
public:
  void add(const void* address, Allocation allocation);
  Allocation remove(const void* address);

  /// Fails if the range starts within an allocation and runs past its end.
  void requireRange(const void* address, std::size_t bytes) const;

  /// Registrations of one address nest. Returns false if the device cannot map the memory.
  bool registerHost(Device& device, void* address, std::size_t bytes);
  void unregisterHost(void* address);

private:
  struct Registration {
    std::unique_ptr<HostMapping> mapping;
    std::size_t bytes = 0;
    std::int64_t uses = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::uintptr_t, Allocation> byAddress_;
  std::map<void*, Registration> registrations_;
};

}  // namespace spargo::mgpu
