#include "runtime/core/context.h"

#include <algorithm>
#include <iostream>
#include <utility>

#include "runtime/core/capture.h"
#include "runtime/core/faults.h"
#include "runtime/core/plans.h"
#include "support/error.h"

namespace spargo {

Context::Context(Device& device, Options options)
    : Context(device, device.createQueue(), std::move(options)) {}

Context::Context(Device& device, std::unique_ptr<Queue> queue, Options options)
    : stream_(std::make_shared<Stream>(device, std::move(queue))),
      options_(std::move(options)),
      scratch_(std::make_shared<Plans>()),
      constants_(std::make_shared<Plans>()) {
  watch(scratch_);
  watch(constants_);
}

Context::~Context() {
  // One plan can hold another, which is idle only when the first has gone.
  while (dropIdlePlans()) {
  }
  queue().detach();
}

DeviceMemory Context::allocate(std::size_t bytes) { return allocateWith(&Queue::allocate, bytes); }

DeviceMemory Context::allocateForUpload(std::size_t bytes) {
  return allocateWith(&Queue::allocateForUpload, bytes);
}

DeviceMemory Context::allocateWith(DevicePtr (Queue::*allocator)(std::size_t), std::size_t bytes) {
  if (bytes == 0)
    return {};
  Capture* capture = Capture::recording(queue());
  if (!capture)
    return allocateNow(allocator, bytes);
  DeviceMemory memory = capture->reuse(bytes);
  if (!memory.get()) {
    const OutsideCapture outside;
    memory = allocateNow(allocator, bytes);
    capture->keepForReuse(memory);
  }
  return memory;
}

DeviceMemory Context::allocateNow(DevicePtr (Queue::*allocator)(std::size_t), std::size_t bytes) {
  const auto held = [&] { return static_cast<std::size_t>(stats().liveDeviceBytes); };
  const auto withinLimit = [&] {
    return bytes <= options_.memoryLimit && held() <= options_.memoryLimit - bytes;
  };
  do {
    const bool possible = withinLimit() && !faults::strike("a device allocation");
    if (const DevicePtr address = possible ? (queue().*allocator)(bytes) : DevicePtr{})
      return {stream_, address, bytes};
  } while (dropIdlePlans());

  fail(ErrorKind::OutOfMemory, "out of memory on ", device().name(), ": ", bytes,
       " more bytes are needed, with ", held(), " in use",
       withinLimit() ? "" : concat(" and a memory limit of ", options_.memoryLimit));
}

std::size_t Context::availableBytes() const {
  const auto held = static_cast<std::size_t>(stats().liveDeviceBytes);
  return std::min(device().availableBytes(),
                  options_.memoryLimit - std::min(held, options_.memoryLimit));
}

void Context::remark(const std::string& text) {
  if (!remarksMade_.insert(text).second)
    return;
  if (options_.onRemark)
    options_.onRemark(text);
  else
    std::cerr << "spargo: " + text + "\n";
}

Plans& Context::scratch() {
  Capture* capture = Capture::recording(queue());
  return capture ? capture->plansFor(scratch_, 0) : *scratch_;
}

void Context::releaseIdleMemory() {
  while (dropIdlePlans()) {
  }
  queue().releaseIdleMemory();
}

void Context::watch(const std::shared_ptr<Plans>& plans) {
  // Sweeping only when the list would grow keeps the cost constant a call.
  if (watchedPlans_.size() == watchedPlans_.capacity()) {
    std::erase_if(watchedPlans_, [](const auto& watched) { return watched.expired(); });
    watchedPlans_.reserve(2 * watchedPlans_.size());
  }
  watchedPlans_.push_back(plans);
}

bool Context::dropIdlePlans() {
  // A graph keeps all that is freed during its capture.
  if (Capture::underWay())
    return false;
  bool dropped = false;
  for (const auto& watched : watchedPlans_)
    if (const auto plans = watched.lock())
      dropped |= plans->dropIdle();
  return dropped;
}

}  // namespace spargo
