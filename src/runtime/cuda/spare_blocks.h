// The small blocks that a stream freed last. Taking one again costs no call of the driver, which
// would be as slow as a small kernel.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/cuda/pool.h"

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
  Block keep(Block block) noexcept {
    if (block.bytes > kLargestBlock)
      return block;
    const std::scoped_lock lock(mutex_);
    blocks_.push_back(block);
    total_ += block.bytes;
    return blocks_.size() > kMostBlocks ? removeOldest() : Block{};
  }

  /// Null if there is none.
  Block takeOldest() noexcept {
    const std::scoped_lock lock(mutex_);
    return blocks_.empty() ? Block{} : removeOldest();
  }

private:
  static constexpr std::size_t kMostBlocks = 32, kLargestBlock = std::size_t{4} << 20;

  Block removeOldest() {
    const Block oldest = blocks_.front();
    total_ -= oldest.bytes;
    blocks_.erase(blocks_.begin());
    return oldest;
  }

  std::atomic<std::size_t>& total_;
  std::mutex mutex_;
  std::vector<Block> blocks_;
};

}  // namespace spargo::cuda
