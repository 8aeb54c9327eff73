#include "stock/mgpu/allocations.h"

#include <algorithm>

#include "support/error.h"

namespace spargo::mgpu {
namespace {

std::uintptr_t bitsOf(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

/// The map's item whose allocation holds the address, or null.
template <typename Map>
auto* findHolder(Map& byAddress, const void* address) {
  const auto after = byAddress.upper_bound(bitsOf(address));
  auto* item = after == byAddress.begin() ? nullptr : &*std::prev(after);
  return item && bitsOf(address) - item->first < item->second.bytes ? item : nullptr;
}

}  // namespace

void Allocations::add(const void* address, Allocation allocation) {
  const std::scoped_lock lock(mutex_);
  allocation.written = ++clock_;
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
  if (const auto* holder = findHolder(byAddress_, address)) {
    const std::size_t left = holder->second.bytes - (bitsOf(address) - holder->first);
    require(bytes <= left, "an array needs ", bytes, " bytes, but its allocation has ", left);
  }
}

void Allocations::noteWrite(const void* address) {
  const std::scoped_lock lock(mutex_);
  if (auto* holder = findHolder(byAddress_, address))
    holder->second.written = ++clock_;
}

void Allocations::noteLaunch() {
  const std::scoped_lock lock(mutex_);
  lastLaunch_ = ++clock_;
}

std::optional<std::uint64_t> Allocations::version(const void* address) const {
  const std::scoped_lock lock(mutex_);
  const auto* holder = findHolder(byAddress_, address);
  if (!holder || holder->second.host)
    return std::nullopt;
  return std::max(holder->second.written, lastLaunch_);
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
