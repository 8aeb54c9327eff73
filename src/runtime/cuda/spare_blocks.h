// The small blocks that a stream freed last. Taking one again costs no call of the driver, which
// would be as slow as a small kernel.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/core/device.h"

namespace spargo::cuda {

/// Safe across threads.
class SpareBlocks {
public:
  /// Keeps its bytes counted in `total`.
  explicit SpareBlocks(std::atomic<std::size_t>& total) : total_(total) {
    blocks_.reserve(kMostBlocks + 1);
  }

  /// Null if there is none of just this size.
  DevicePtr take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(blocks_.rbegin(), blocks_.rend(), bytes, &Block::bytes);
    if (found == blocks_.rend())
      return {};
    const DevicePtr memory = found->memory;
    total_ -= bytes;
    blocks_.erase(std::next(found).base());
    return memory;
  }

  /// Returns the block that the caller has to free, if any: this one, or the oldest.
  DevicePtr keep(DevicePtr memory, std::size_t bytes) noexcept {
    if (bytes > kLargestBlock)
      return memory;
    const std::scoped_lock lock(mutex_);
    blocks_.push_back({memory, bytes});
    total_ += bytes;
    return blocks_.size() > kMostBlocks ? removeOldest() : DevicePtr{};
  }

  /// Null if there is none.
  DevicePtr takeOldest() noexcept {
    const std::scoped_lock lock(mutex_);
    return blocks_.empty() ? DevicePtr{} : removeOldest();
  }

private:
  static constexpr std::size_t kMostBlocks = 32, kLargestBlock = std::size_t{4} << 20;

  struct Block {
    DevicePtr memory;
    std::size_t bytes;
  };

  DevicePtr removeOldest() {
    const DevicePtr memory = blocks_.front().memory;
    total_ -= blocks_.front().bytes;
    blocks_.erase(blocks_.begin());
    return memory;
  }

  std::atomic<std::size_t>& total_;
  std::mutex mutex_;
  std::vector<Block> blocks_;
};

}  // namespace spargo::cuda
