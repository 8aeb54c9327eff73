// Notes what a queue does during one trip of a loop, so that a graph can do it again.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "runtime/cuda/kernel_call.h"
#include "runtime/cuda/pool.h"
#include "support/format.h"

namespace spargo::cuda {

/// A tensor that a loop carries.
struct Slot {
  DevicePtr memory;
  std::size_t bytes;
  Shape shape;
  bool isSole;
};

struct Trip {
  std::vector<Slot> start;
  std::vector<std::function<void(cudaStream_t)>> work;
  /// What the trip freed. A graph would use it again, so the queue has not got it back.
  std::vector<Block> held;
  /// False once the stream was used in a way that cannot be noted, such as a wait.
  bool isWhole = true;
};

/// The work still runs as it comes. Safe across threads.
class TripRecorder {
public:
  void begin(std::vector<Slot> start);
  /// Empty unless one has begun.
  Trip end() noexcept;
  bool isRecording() const { return isRecording_; }

  void note(const KernelCall& call);
  void note(std::function<void(cudaStream_t)> work);
  void spoil() noexcept;

  /// Whether it keeps the block, which the queue is asked to free.
  bool hold(Block block) noexcept;
  /// A held block of just this size in which the trip did not find its state, or null.
  DevicePtr reuse(std::size_t bytes);

  /// For the thread that runs the program: the trips that the host has made of the present loop,
  /// and the loops that the device has taken over.
  std::int64_t hostTrips = 0, deviceLoops = 0;

private:
  std::atomic<bool> isRecording_ = false;
  std::mutex mutex_;
  Trip trip_;
};

}  // namespace spargo::cuda
