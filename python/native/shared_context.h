#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "bindings.h"
#include "threads.h"

namespace spargo::python {

/// A cudaStream_t. None stands for the current stream of the library that the context follows.
using Stream = std::optional<std::uintptr_t>;

/// A context that Python's threads take turns on, without the GIL. It obeys PyTorch's request for
/// deterministic algorithms as well as its own option.
class SharedContext {
public:
  explicit SharedContext(const std::string& device);
  SharedContext(const SharedContext&) = delete;
  SharedContext& operator=(const SharedContext&) = delete;

  const Context& context() const { return context_; }

  /// `currentStream()` gives the stream on which a library now works. Unlike a stream that it gave
  /// earlier, that one cannot have been destroyed.
  void follow(nb::object currentStream) { currentStream_ = std::move(currentStream); }
  std::uintptr_t followedStream() const;
  void setOption(const std::string& name, const std::string& value);

  /// Runs `work(context)` on the stream. It also comes after the work on the `others`, which in
  /// turn wait for it.
  template <typename Work>
  auto run(Stream stream, const Work& work, std::span<const std::uintptr_t> others = {}) {
    dropAbandoned();
    const std::uintptr_t chosen = stream ? *stream : followedStream();
    const bool torchIsDeterministic = askTorchForDeterminism();
    const Unlocked unlocked(turn_);
    prepare(chosen, others, torchIsDeterministic);
    const HandBack handBack{*this, others};
    return work(context_);
  }

  /// Makes the stream wait for the context's work.
  void handOver(std::uintptr_t stream);

private:
  struct HandBack {
    ~HandBack();
    SharedContext& shared;
    std::span<const std::uintptr_t> streams;
  };

  static int shouldStop(void* self);
  static bool askTorchForDeterminism();
  void prepare(std::uintptr_t stream, std::span<const std::uintptr_t> others,
               bool torchIsDeterministic);
  SpargoStatus moveTo(std::uintptr_t stream);

  Context context_;
  nb::object currentStream_;  ///< Guarded by the GIL, and the fields below by the turn.
  Turn turn_;
  Stream stream_ = 0;  ///< None after a failure.
  bool wantsDeterminism_ = false, isDeterministic_ = false;
  std::chrono::steady_clock::time_point nextCheckpoint_;
};

}  // namespace spargo::python
