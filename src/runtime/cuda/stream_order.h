// Chooses the CUDA stream for each piece of a queue's work, and keeps all that work in one order.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

#include "runtime/cuda/captures.h"

namespace spargo::cuda {

/// Work goes to the main stream, which is usually the caller's. But between two visits that stream
/// may be destroyed, and during a capture it runs nothing. What has to be done then, such as
/// freeing memory or making a plan, goes to a side stream. Safe across threads. The device must be
/// active.
class StreamOrder {
public:
  /// `owner` is null if the stream is the caller's.
  StreamOrder(cudaStream_t main, OwnedStream owner);

  /// A stream that follows all earlier work.
  struct Lane {
    cudaStream_t stream;
    std::unique_lock<std::recursive_mutex> lock;  ///< Keeps another thread's visit from ending.
  };
  Lane take();
  bool isVisited() const { return visitor_ == std::this_thread::get_id(); }

  /// As in Queue.
  std::shared_ptr<Capture> enter();
  void leave() noexcept;
  /// The new main stream waits for all work so far, unless it is capturing.
  void moveTo(cudaStream_t main);
  /// Gives up the main stream for good, once its work is done.
  void detach();

private:
  /// What later work has to wait for.
  enum class Latest { Nothing, MainStream, SideStream, Event };

  bool isMainDefault() const { return main_ == nullptr || main_ == cudaStreamLegacy; }
  bool needsSideStream() const;
  void continueOn(Latest lane);
  void recordLatest();

  std::atomic<cudaStream_t> main_, side_ = nullptr;
  const OwnedStream mainOwner_;
  OwnedStream sideOwner_;

  std::recursive_mutex mutex_;
  Latest latest_ = Latest::Nothing;
  OwnedEvent event_;
  std::atomic<std::thread::id> visitor_;
  int visits_ = 0;  ///< A signal's handler may call in the middle of a call.
  bool mainMayBeGone_ = false;
  Captures captures_;
  std::shared_ptr<Capture> capture_;  ///< Of the present visit.
};

}  // namespace spargo::cuda
