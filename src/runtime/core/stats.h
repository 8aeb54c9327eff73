#pragma once

#include <atomic>
#include <cstdint>

namespace spargo {

/// What one stream has done. Atomic because a tensor may be freed or read from another thread.
struct Stats {
  using Counter = std::atomic<std::int64_t>;

  /// Copies of tensor data. A device that shares the host's memory makes none.
  Counter uploads, uploadBytes, downloads, downloadBytes;
  /// Kernels and vendor calls.
  Counter launches;
  Counter allocations, liveDeviceBytes, peakDeviceBytes;
  /// Of tensors that compiled code had not released when it returned. Anything but 0 is a bug.
  Counter abandonedBytes;
};

}  // namespace spargo
