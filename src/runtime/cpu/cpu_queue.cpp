#include "runtime/cpu/cpu_queue.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "runtime/core/host_memory.h"
#include "runtime/cpu/address.h"
#include "support/parallel.h"

namespace spargo::cpu {
namespace {

constexpr std::size_t kSmallestPooledBlock = std::size_t{128} << 10;
constexpr std::size_t kMostPooledBlocks = 16;
constexpr std::size_t kHostMemoryPerPooledByte = 16;

struct FinishedEvent : Event {
  void synchronize() override {}
};

/// Arrays of nearly one size, as a pattern's before and after a merge, can then share a block.
std::size_t sizeClassOf(std::size_t bytes) {
  const std::size_t step = std::bit_floor(bytes) / 32;
  return bytes > hostMemoryBytes() ? bytes : (bytes + step - 1) / step * step;
}

void moveBytes(void* to, const void* from, std::size_t bytes) {
  if (bytes > 0)
    std::memmove(to, from, bytes);
}

}  // namespace

CpuQueue::~CpuQueue() { CpuQueue::detach(); }

// Tensors keep the queue alive after its context has gone, and must not keep its pool too.
void CpuQueue::detach() noexcept {
  const std::scoped_lock lock(poolMutex_);
  for (const auto& block : pool_)
    std::free(block.first);
  pool_.clear();
  pooledBytes_ = 0;
}

DevicePtr CpuQueue::allocate(std::size_t bytes) {
  if (bytes >= kSmallestPooledBlock) {
    bytes = sizeClassOf(bytes);
    const std::scoped_lock lock(poolMutex_);
    const auto fit = std::find_if(pool_.rbegin(), pool_.rend(),
                                  [&](const auto& block) { return block.second == bytes; });
    if (fit != pool_.rend()) {
      const DevicePtr memory{reinterpret_cast<std::uintptr_t>(fit->first)};
      pool_.erase(std::next(fit).base());
      pooledBytes_ -= bytes;
      return memory;
    }
  }
  return {reinterpret_cast<std::uintptr_t>(allocateHost(bytes))};
}

void CpuQueue::free(DevicePtr memory, std::size_t bytes) noexcept {
  if (bytes < kSmallestPooledBlock) {
    std::free(address<void>(memory));
    return;
  }
  bytes = sizeClassOf(bytes);
  const std::scoped_lock lock(poolMutex_);
  try {
    pool_.emplace_back(address<void>(memory), bytes);
  } catch (const std::bad_alloc&) {
    std::free(address<void>(memory));
    return;
  }
  pooledBytes_ += bytes;
  while (pool_.size() > kMostPooledBlocks ||
         pooledBytes_ > hostMemoryBytes() / kHostMemoryPerPooledByte) {
    std::free(pool_.front().first);
    pooledBytes_ -= pool_.front().second;
    pool_.pop_front();
  }
}

std::unique_ptr<Event> CpuQueue::upload(DevicePtr to, const void* from, std::size_t bytes,
                                        TransferMode /*mode*/) {
  moveBytes(address<void>(to), from, bytes);
  return nullptr;
}

void CpuQueue::download(void* to, DevicePtr from, std::size_t bytes, TransferMode /*mode*/) {
  moveBytes(to, address<void>(from), bytes);
}

void CpuQueue::copy(DevicePtr to, DevicePtr from, std::size_t bytes) {
  constexpr std::int64_t kGrain = 1 << 20;
  const bool overlaps = to.bits < from.bits + bytes && from.bits < to.bits + bytes;
  parallelFor(bytes, overlaps ? bytes : kGrain, [=](std::int64_t begin, std::int64_t end) {
    moveBytes(address<char>(to) + begin, address<char>(from) + begin, end - begin);
  });
}

void CpuQueue::setBytes(DevicePtr to, std::uint8_t value, std::size_t bytes) {
  if (bytes > 0)
    std::memset(address<void>(to), value, bytes);
}

std::unique_ptr<Event> CpuQueue::record() { return std::make_unique<FinishedEvent>(); }

}  // namespace spargo::cpu
