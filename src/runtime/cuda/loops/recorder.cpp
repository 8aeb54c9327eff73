#include "runtime/cuda/loops/recorder.h"

#include <algorithm>
#include <string>
#include <utility>

namespace spargo::cuda {

void TripRecorder::begin(std::vector<Slot> start) {
  const std::scoped_lock lock(mutex_);
  trip_.start = std::move(start);
  isRecording_ = true;
}

Trip TripRecorder::end() noexcept {
  const std::scoped_lock lock(mutex_);
  isRecording_ = false;
  return std::exchange(trip_, {});
}

void TripRecorder::note(const KernelCall& call) {
  if (call.sizes.empty())
    return spoil();
  std::vector<std::string> arguments;
  arguments.reserve(call.sizes.size());
  for (std::size_t i = 0; i < call.sizes.size(); ++i)
    arguments.emplace_back(static_cast<const char*>(call.arguments[i]), call.sizes[i]);
  note([shape = call.shape, arguments = std::move(arguments)](cudaStream_t stream) mutable {
    std::vector<void*> addresses;
    addresses.reserve(arguments.size());
    for (std::string& argument : arguments)
      addresses.push_back(argument.data());
    shape.launchOn(stream, addresses.data());
  });
}

void TripRecorder::note(std::function<void(cudaStream_t)> work) {
  const std::scoped_lock lock(mutex_);
  if (isRecording_)
    trip_.work.push_back(std::move(work));
}

void TripRecorder::spoil() noexcept {
  if (!isRecording_)
    return;
  const std::scoped_lock lock(mutex_);
  if (isRecording_.exchange(false))
    trip_.isWhole = false;
}

bool TripRecorder::hold(Block block) noexcept {
  if (!isRecording_)
    return false;
  try {
    const std::scoped_lock lock(mutex_);
    if (isRecording_)
      trip_.held.push_back(block);
    return isRecording_;
  } catch (const std::bad_alloc&) {
    spoil();
    return false;
  }
}

DevicePtr TripRecorder::reuse(std::size_t bytes) {
  if (!isRecording_)
    return {};
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(trip_.held, [&](const Block& block) {
    return block.bytes == bytes &&
           std::ranges::count(trip_.start, block.memory, &Slot::memory) == 0;
  });
  if (found == trip_.held.end())
    return {};
  const DevicePtr memory = found->memory;
  trip_.held.erase(found);
  return memory;
}

}  // namespace spargo::cuda
