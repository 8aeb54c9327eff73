#include "runtime/core/stream.h"

#include <utility>

#include "runtime/core/capture.h"

namespace spargo {

void Stream::waitFor(Stream& other) {
  if (&other == this)
    return;
  // An event cannot cross the edge of a graph, so the call waits before it returns instead.
  const OutsideCapture outside;
  queue->wait(*other.queue->record());
}

DeviceMemory::DeviceMemory(std::shared_ptr<Stream> stream, DevicePtr address, std::size_t bytes)
    : stream_(std::move(stream)),
      address_(address),
      bytes_(bytes),
      interlude_(OutsideCapture::interlude()) {
  Stats& stats = stream_->stats;
  ++stats.allocations;
  const std::int64_t live = stats.liveDeviceBytes += static_cast<std::int64_t>(bytes);
  if (live > stats.peakDeviceBytes)
    stats.peakDeviceBytes = live;
}

DeviceMemory::DeviceMemory(std::shared_ptr<DeviceMemory> block)
    : stream_(block->stream_),
      address_(block->address_),
      bytes_(block->bytes_),
      block_(std::move(block)) {}

DeviceMemory::~DeviceMemory() {
  if (!address_ || block_)
    return;
  // A launch in the graph may name it, unless it came and went within one interlude.
  if (Capture* capture = Capture::underWay();
      capture && (interlude_ == 0 || interlude_ != OutsideCapture::interlude())) {
    capture->keep(share());
    return;
  }
  if (isExposed_)
    stream_->queue->freeExposed(address_, bytes_);
  else
    stream_->queue->free(address_, bytes_);
  stream_->stats.liveDeviceBytes -= static_cast<std::int64_t>(bytes_);
}

std::shared_ptr<DeviceMemory> DeviceMemory::share() {
  if (!block_) {
    DeviceMemory owner(std::make_shared<DeviceMemory>(std::move(*this)));
    swap(owner);
  }
  return block_;
}

void DeviceMemory::swap(DeviceMemory& other) noexcept {
  std::swap(stream_, other.stream_);
  std::swap(address_, other.address_);
  std::swap(bytes_, other.bytes_);
  std::swap(block_, other.block_);
  std::swap(interlude_, other.interlude_);
  std::swap(isExposed_, other.isExposed_);
}

}  // namespace spargo
