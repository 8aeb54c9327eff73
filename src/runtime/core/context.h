// Where and how operations run: a device, a stream on it, and the user's options.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "runtime/core/device.h"
#include "runtime/core/stream.h"

namespace spargo {

class Plans;
class Ranks;

struct Options {
  KernelChoice kernels = KernelChoice::Auto;
  TransferMode transfer = TransferMode::Auto;
  /// The most device memory that this context may hold at once.
  std::size_t memoryLimit = std::numeric_limits<std::size_t>::max();
  /// Identical bits on every run, and from one call to the next.
  bool deterministic = false;
  /// For SpGEMM operations that make no choice of their own.
  SpgemmAlgorithm spgemmAlgorithm = SpgemmAlgorithm::Auto;
  float spgemmChunkFraction = 0.2F;
  /// Gives kernels 64-bit indices even where 32 bits would do, which only a huge matrix needs.
  bool wideIndices = false;
  /// The processes that run a distributed program together.
  std::shared_ptr<Ranks> ranks;
  /// Receives remarks for the user, such as a fallback from the vendor's library. When unset they
  /// go to standard error.
  std::function<void(const std::string&)> onRemark;
  /// Hears of each op that a compiled program starts. The texts live as long as the program.
  std::function<void(const char* location, const char* operation)> onOperation;
};

/// For one thread at a time. Tensors may be shared among contexts.
class Context {
public:
  explicit Context(Device& device, Options options = {});
  Context(Device& device, std::unique_ptr<Queue> queue, Options options);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  Device& device() const { return stream_->device; }
  Queue& queue() const { return *stream_->queue; }
  const std::shared_ptr<Stream>& stream() const { return stream_; }
  Stats& stats() const { return stream_->stats; }
  const Options& options() const { return options_; }
  Options& options() { return options_; }

  /// Uninitialised memory. Idle plans give way before this fails with ErrorKind::OutOfMemory.
  DeviceMemory allocate(std::size_t bytes);
  /// The same through Queue::allocateForUpload.
  DeviceMemory allocateForUpload(std::size_t bytes);
  /// What allocate could still give, within the limit and the device's size.
  std::size_t availableBytes() const;

  /// Waits for a small result that steers the host, such as a count. Not counted as a download.
  template <typename T>
  T readBack(DevicePtr from) {
    T value;
    queue().download(&value, from, sizeof(T), TransferMode::RegularDma);
    return value;
  }

  /// Passes a remark to the user, once for each distinct text.
  void remark(const std::string& text);

  /// What kernels keep for this stream apart from any pattern, such as scratch memory. A captured
  /// graph takes over what it uses of this.
  Plans& scratch();
  /// The same for what no kernel writes, which graphs and other calls therefore share.
  Plans& constants() { return *constants_; }

  /// Drops idle plans, waits for the device, and gives the system all memory that is not in use.
  void releaseIdleMemory();

  /// Lets allocate drop these plans when memory runs out, and drops them with the context.
  void watch(const std::shared_ptr<Plans>& plans);

private:
  DeviceMemory allocateWith(DevicePtr (Queue::*allocator)(std::size_t), std::size_t bytes);
  DeviceMemory allocateNow(DevicePtr (Queue::*allocator)(std::size_t), std::size_t bytes);
  bool dropIdlePlans();

  std::shared_ptr<Stream> stream_;
  Options options_;
  std::set<std::string> remarksMade_;
  std::vector<std::weak_ptr<Plans>> watchedPlans_;
  std::shared_ptr<Plans> scratch_, constants_;
};

}  // namespace spargo
