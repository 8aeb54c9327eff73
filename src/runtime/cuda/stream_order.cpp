#include "runtime/cuda/stream_order.h"

#include <utility>

namespace spargo::cuda {

StreamOrder::StreamOrder(cudaStream_t main, OwnedStream owner)
    : main_(main), mainOwner_(std::move(owner)) {}

StreamOrder::Lane StreamOrder::take() {
  if (mainOwner_)
    return {main_};
  std::unique_lock lock(mutex_);
  if (needsSideStream()) {
    continueOn(Latest::SideStream);
    return {side_, isVisited() ? decltype(lock)() : std::move(lock)};
  }
  if (!capture_)
    continueOn(Latest::MainStream);
  return {main_, isVisited() ? decltype(lock)() : std::move(lock)};
}

std::shared_ptr<Capture> StreamOrder::enter() {
  const std::scoped_lock lock(mutex_);
  if (visits_ == 0 && !mainOwner_ && !isMainDefault())
    capture_ = captures_.join(main_);
  ++visits_;
  visitor_ = std::this_thread::get_id();
  mainMayBeGone_ = false;
  return capture_;
}

void StreamOrder::leave() noexcept {
  const std::scoped_lock lock(mutex_);
  if (--visits_ > 0)
    return;
  visitor_ = std::thread::id();
  if (mainOwner_ || isMainDefault())
    return;
  mainMayBeGone_ = true;
  try {
    if (std::exchange(capture_, nullptr)) {
      captures_.part(main_);
      // A graph cannot wait for an event, so all that it reads must be ready before it is launched.
      continueOn(Latest::SideStream);
      SPARGO_CUDA(cudaStreamSynchronize, side_.load());
    } else if (latest_ == Latest::MainStream) {
      recordLatest();
    }
  } catch (const std::exception&) {
    // The device has failed, which the next checked call reports.
    latest_ = Latest::Nothing;
  }
}

void StreamOrder::moveTo(cudaStream_t main) {
  const std::scoped_lock lock(mutex_);
  if (capture_ && main != main_)
    Capture::refuse("it changes streams in the middle of another call");
  if (latest_ == Latest::MainStream && main != main_)
    recordLatest();
  main_ = main;
  mainMayBeGone_ = visits_ == 0 && !isMainDefault();
  const bool captures = enter() != nullptr;
  try {
    if (!captures && !(isMainDefault() && isDefaultStreamBarred()))
      continueOn(Latest::MainStream);
  } catch (...) {
    leave();
    throw;
  }
  leave();
}

void StreamOrder::detach() {
  const std::scoped_lock lock(mutex_);
  if (mainOwner_)
    return;
  mainMayBeGone_ = true;
  SPARGO_CUDA(cudaStreamSynchronize, take().stream);
}

bool StreamOrder::needsSideStream() const {
  if (isVisited())
    return capture_ && (Capture::underWay() != capture_.get() || OutsideCapture::interlude() != 0);
  return capture_ || mainMayBeGone_ || (isMainDefault() && isDefaultStreamBarred());
}

void StreamOrder::continueOn(Latest lane) {
  if (latest_ == lane)
    return;
  if (lane == Latest::SideStream && !sideOwner_) {
    sideOwner_ = createStream();
    side_ = sideOwner_.get();
  }
  recordLatest();
  if (latest_ == Latest::Event)
    SPARGO_CUDA(cudaStreamWaitEvent, (lane == Latest::MainStream ? main_ : side_).load(),
                event_.get(), 0);
  latest_ = lane;
}

void StreamOrder::recordLatest() {
  if (latest_ == Latest::Nothing || latest_ == Latest::Event)
    return;
  const bool onMain = latest_ == Latest::MainStream;
  // Even an event would spoil the caller's capture, and the caller has waited before beginning it.
  if (onMain && isMainDefault() && isDefaultStreamBarred()) {
    latest_ = Latest::Nothing;
    return;
  }
  if (!event_)
    event_ = createEvent();
  SPARGO_CUDA(cudaEventRecord, event_.get(), (onMain ? main_ : side_).load());
  latest_ = Latest::Event;
}

}  // namespace spargo::cuda
