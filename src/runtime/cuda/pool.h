// A card's memory, in stream order.
#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <vector>

#include "runtime/core/device.h"
#include "runtime/cuda/driver.h"
#include "runtime/cuda/handles.h"

namespace spargo::cuda {

struct Block {
  DevicePtr memory;
  std::size_t bytes = 0;
};

/// Mapping memory takes far longer than a kernel that fills it, so freed memory is kept, up to
/// idleLimit. The driver takes the rest when anyone next waits for the device.
/// Safe across threads. The device must be active.
class Pool {
public:
  /// It grows and shrinks in steps of this size.
  static constexpr std::size_t kStepBytes = std::size_t{32} << 20;

  Pool(int card, CUctx_st* context, std::size_t cardBytes);

  /// Null if the card is full.
  DevicePtr allocate(std::size_t bytes, cudaStream_t stream);
  void free(Block block, cudaStream_t stream) noexcept;

  /// Sets aside a block that any stream may still be using. It needs no active device.
  void quarantine(Block block) noexcept;
  /// Whether enough was set aside to be worth an event on every stream.
  bool isQuarantineFull() const { return isQuarantineFull_; }
  /// Frees those blocks behind the work of all streams, none of which may be capturing.
  void endQuarantine();

  /// Gives back all idle memory whose release a wait has seen.
  void trim();

  /// Lifts the limit on idle memory, or puts it back. For the benchmark.
  void keepAllIdle(bool keeps);

  /// What allocations could get without asking the system.
  std::size_t idleBytes();
  /// What queues hold for their next allocations. It counts as idle.
  std::atomic<std::size_t>& spareBytes() { return spareBytes_; }

private:
  std::size_t idleLimit() const;
  void followUse() noexcept;

  CUctx_st* const context_;
  const std::size_t cardBytes_;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
  std::atomic<std::size_t> usedBytes_ = 0, spareBytes_ = 0, threshold_ = 0;
  std::atomic<bool> keepsAllIdle_ = false;

  std::mutex quarantineMutex_;
  std::vector<Block> quarantined_;
  std::size_t quarantinedBytes_ = 0;
  std::atomic<bool> isQuarantineFull_ = false;
  OwnedStream quarantineStream_;
};

}  // namespace spargo::cuda
