#include "runtime/core/stream.h"

#include <utility>

namespace spargo {

void Stream::waitFor(Stream& other) {
  if (&other != this)
    queue->wait(*other.queue->record());
}

DeviceMemory::DeviceMemory(std::shared_ptr<Stream> stream, DevicePtr address, std::size_t bytes)
    : stream_(std::move(stream)), address_(address), bytes_(bytes) {
  Stats& stats = stream_->stats;
  ++stats.allocations;
  const std::int64_t live = stats.liveDeviceBytes += static_cast<std::int64_t>(bytes);
  if (live > stats.peakDeviceBytes)
    stats.peakDeviceBytes = live;
}

DeviceMemory::~DeviceMemory() {
  if (!address_)
    return;
  stream_->queue->free(address_, bytes_);
  stream_->stats.liveDeviceBytes -= static_cast<std::int64_t>(bytes_);
}

void DeviceMemory::swap(DeviceMemory& other) noexcept {
  std::swap(stream_, other.stream_);
  std::swap(address_, other.address_);
  std::swap(bytes_, other.bytes_);
}

}  // namespace spargo
