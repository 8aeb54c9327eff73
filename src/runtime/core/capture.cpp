#include "runtime/core/capture.h"

#include <atomic>
#include <utility>

#include "support/error.h"

namespace spargo {
namespace {

struct Retired {
  std::shared_ptr<Capture> capture;
  Retired* next = nullptr;
};

/// A list without a lock, which a forked child could find held.
std::atomic<Retired*> lastRetired;

}  // namespace

std::uint64_t Capture::nextId() noexcept {
  static std::atomic<std::uint64_t> last;
  return ++last;
}

Capture* Capture::underWay() noexcept {
  const Visit* visit = Visit::current();
  return visit ? visit->capture_.get() : nullptr;
}

Capture* Capture::recording(const Queue& queue) noexcept {
  const Visit* visit = Visit::current();
  const bool records =
      visit && visit->capture_ && visit->interlude_ == 0 && visit->stream_->queue.get() == &queue;
  return records ? visit->capture_.get() : nullptr;
}

void Capture::refuse(std::string_view what) {
  fail(ErrorKind::Unsupported, "a CUDA graph cannot capture this call, as ", what,
       ", and the graph's work has not run yet");
}

void Capture::retire(std::shared_ptr<Capture> capture) noexcept {
  auto* retired = new Retired{std::move(capture), lastRetired};  // NOLINT(bugprone-unhandled-*)
  while (!lastRetired.compare_exchange_weak(retired->next, retired)) {
  }
}

void Capture::releaseRetired() noexcept {
  if (lastRetired.load(std::memory_order_relaxed) == nullptr)
    return;
  for (Retired* retired = lastRetired.exchange(nullptr); retired != nullptr;)
    delete std::exchange(retired, retired->next);
}

void Capture::keepForReuse(DeviceMemory& memory) {
  const std::shared_ptr<DeviceMemory> block = memory.share();
  keep(block);
  reusable_.emplace(block->bytes(), block);
}

DeviceMemory Capture::reuse(std::size_t bytes) const {
  for (auto [next, end] = reusable_.equal_range(bytes); next != end; ++next)
    if (next->second.use_count() == 1 && !next->second.lock()->isExposed())
      return DeviceMemory(next->second.lock());
  return {};
}

Plans& Capture::plansFor(const std::shared_ptr<Plans>& eager, std::uint64_t valuesVersion) {
  std::unique_ptr<Plans>& plans = plans_[eager][valuesVersion];
  if (!plans) {
    plans = std::make_unique<Plans>();
    plans->takeMissingFrom(eager);
  }
  return *plans;
}

void keepForGraph(std::shared_ptr<const void> object) {
  if (Capture* capture = Capture::underWay())
    capture->keep(std::move(object));
}

}  // namespace spargo
