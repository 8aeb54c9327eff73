#include "stock/mgpu/allocations.h"

#include "support/error.h"

namespace spargo::mgpu {
namespace {

std::uintptr_t bitsOf(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

}  // namespace

void Allocations::add(const void* address, Allocation allocation) {
  const std::scoped_lock lock(mutex_);
  byAddress_.emplace(bitsOf(address), std::move(allocation));
}

Allocation Allocations::remove(const void* address) {
  const std::scoped_lock lock(mutex_);
  auto node = byAddress_.extract(bitsOf(address));
  require(!node.empty(), address, " did not come from mgpuMemAlloc, or was freed already");
  return std::move(node.mapped());
}

void Allocations::requireRange(const void* address, std::size_t bytes) const {
  require(address != nullptr || bytes == 0, "an array of ", bytes, " bytes is null");
  const std::scoped_lock lock(mutex_);
  const auto after = byAddress_.upper_bound(bitsOf(address));
  if (after == byAddress_.begin())
    return;
  const auto& [start, allocation] = *std::prev(after);
  if (const std::size_t offset = bitsOf(address) - start; offset < allocation.bytes) {
    const std::size_t left = allocation.bytes - offset;
    require(bytes <= left, "an array needs ", bytes, " bytes, but its allocation has ", left);
  }
}

bool Allocations::registerHost(Device& device, void* address, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  Registration& registration = registrations_[address];
  ++registration.uses;
  if (bytes > registration.bytes) {
    registration.mapping.reset();
    registration.mapping = device.mapHost(address, bytes);
    registration.bytes = bytes;
  }
  return bytes == 0 || registration.mapping != nullptr;
}

void Allocations::unregisterHost(void* address) {
  const std::scoped_lock lock(mutex_);
  const auto found = registrations_.find(address);
  require(found != registrations_.end(), address, " is not registered");
  if (--found->second.uses == 0)
    registrations_.erase(found);
}

}  // namespace spargo::mgpu
