#include "runtime/core/visit.h"

#include <atomic>
#include <utility>

#include "runtime/core/capture.h"
#include "runtime/core/context.h"

namespace spargo {
namespace {

thread_local Visit* innermost = nullptr;

}  // namespace

Visit::Visit() noexcept : outer_(std::exchange(innermost, this)) {}

Visit::~Visit() {
  const std::shared_ptr<Capture> capture = std::move(capture_);
  if (stream_)
    stream_->queue->leave();
  if (found.restore)
    found.restore(found);
  innermost = outer_;
}

Visit* Visit::current() noexcept { return innermost; }

void Visit::enter(Context& context) {
  if (stream_)
    return;
  Capture::releaseRetired();
  context.device().activate();
  capture_ = context.queue().enter();
  stream_ = context.stream().get();
}

OutsideCapture::OutsideCapture() noexcept {
  static std::atomic<std::uint64_t> lastInterlude;
  if (Visit* visit = innermost; visit && visit->capture_ && visit->interlude_ == 0) {
    visit->interlude_ = ++lastInterlude;
    interrupted_ = visit;
  }
}

OutsideCapture::~OutsideCapture() {
  if (interrupted_)
    interrupted_->interlude_ = 0;
}

std::uint64_t OutsideCapture::interlude() noexcept { return innermost ? innermost->interlude_ : 0; }

}  // namespace spargo
