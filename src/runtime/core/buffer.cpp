#include "runtime/core/buffer.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <utility>

#include "runtime/core/capture.h"
#include "runtime/core/context.h"
#include "runtime/core/host_memory.h"
#include "support/error.h"

namespace spargo {
namespace {

/// A buffer would otherwise keep alive the stream of every context that has ever read it.
constexpr std::size_t kMostRememberedReaders = 16;

std::uint64_t nextVersion() {
  static std::atomic<std::uint64_t> last;
  return ++last;
}

}  // namespace

Buffer::Buffer(std::size_t bytes) : bytes_(bytes), version_(nextVersion()) {}

Buffer::~Buffer() {
  try {
    dropDeviceCopy();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The device has failed or the host is out of memory, and the next call reports that.
  }
}

BufferRef Buffer::create(std::size_t bytes) { return BufferRef(new Buffer(bytes)); }

BufferRef Buffer::copyOfHost(const void* data, std::size_t bytes) {
  BufferRef buffer = create(bytes);
  if (bytes > 0)
    std::memcpy(buffer->host(Access::Overwrite), data, bytes);
  return buffer;
}

BufferRef Buffer::adopt(DeviceMemory memory, std::size_t bytes) {
  BufferRef buffer = create(bytes);
  if (bytes == 0)
    return buffer;
  if (memory.stream()->device.sharesHostMemory()) {
    buffer->adoptAsHost(std::move(memory));
    return buffer;
  }
  buffer->device_ = memory.get();
  buffer->users_ = {memory.stream()};
  buffer->isReplayed_ = Capture::recording(*memory.stream()->queue) != nullptr;
  buffer->deviceMemory_ = std::move(memory);
  buffer->deviceCurrent_ = true;
  return buffer;
}

BufferRef Buffer::overHost(void* data, std::size_t bytes, std::shared_ptr<void> owner) {
  BufferRef buffer = create(bytes);
  buffer->host_ = data;
  buffer->hostOwner_ = std::move(owner);
  buffer->hostCurrent_ = true;
  return buffer;
}

BufferRef Buffer::overDevice(Context& context, DevicePtr data, std::size_t bytes,
                             std::shared_ptr<void> owner) {
  if (context.device().sharesHostMemory())
    return overHost(reinterpret_cast<void*>(data.bits), bytes, std::move(owner));
  BufferRef buffer = create(bytes);
  buffer->device_ = data;
  buffer->deviceOwner_ = std::move(owner);
  buffer->users_ = {context.stream()};
  buffer->isReplayed_ = Capture::recording(context.queue()) != nullptr;
  buffer->deviceCurrent_ = true;
  return buffer;
}

BufferRef Buffer::partOf(const BufferRef& whole, std::size_t offset, std::size_t bytes) {
  BufferRef buffer = create(bytes);
  buffer->whole_ = whole->whole_ ? whole->whole_ : whole;
  buffer->offset_ = whole->offset_ + offset;
  return buffer;
}

DevicePtr Buffer::deviceOfPart(Context& context, Access access) {
  const DevicePtr shared = whole_->device(context, Access::Read).offsetBy(offset_);
  if (access == Access::Read)
    return shared;
  const BufferRef whole = std::exchange(whole_, nullptr);
  offset_ = 0;
  const DevicePtr own = device(context, Access::Overwrite);
  if (access == Access::Update)
    context.queue().copy(own, shared, bytes_);
  return own;
}

std::uint64_t Buffer::version() const { return isReplayed() ? nextVersion() : version_; }

bool Buffer::isCurrentOnHost() const {
  if (whole_)
    return whole_->isCurrentOnHost();
  const std::scoped_lock lock(mutex_);
  return hostCurrent_ && !isReplayed_;
}

void* Buffer::host(Access access) {
  if (whole_) {
    void* shared = static_cast<std::byte*>(whole_->host(Access::Read)) + offset_;
    if (access == Access::Read)
      return shared;
    const BufferRef whole = std::exchange(whole_, nullptr);
    offset_ = 0;
    return std::memcpy(host(Access::Overwrite), shared, bytes_);
  }
  const std::scoped_lock lock(mutex_);
  makeHostCurrent(access);
  if (access != Access::Read) {
    pendingUpload_.reset();
    dropDeviceCopy();
    version_ = nextVersion();
  }
  return host_;
}

DevicePtr Buffer::device(Context& context, Access access) {
  if (bytes_ == 0)
    return {};
  if (whole_)
    return deviceOfPart(context, access);
  if (context.device().sharesHostMemory()) {
    if (const std::scoped_lock lock(mutex_); !host_ && !deviceCurrent_)
      adoptAsHost(context.allocate(bytes_));
    return {reinterpret_cast<std::uintptr_t>(host(access))};
  }

  const std::scoped_lock lock(mutex_);
  if (Capture* capture = Capture::recording(context.queue())) {
    placeInGraph(context, *capture, access);
  } else {
    if (isReplayed_ && Capture::underWay())
      Capture::refuse("it plans with an array that the graph computes");
    placeOn(context, access);
  }
  orderOn(context.stream(), access);
  if (access != Access::Read) {
    hostCurrent_ = false;
    version_ = nextVersion();
  }
  return device_;
}

DevicePtr Buffer::expose(Context& context) {
  // Only what a graph computes belongs to that graph.
  std::optional<OutsideCapture> outside;
  if (!isReplayed_)
    outside.emplace();
  const DevicePtr address = device(context, Access::Update);
  const std::scoped_lock lock(mutex_);
  deviceMemory_.expose();
  return address;
}

void Buffer::noteUse(Context& context) {
  const std::scoped_lock lock(mutex_);
  if (!deviceMemory_.get() || &users_.front()->device != &context.device())
    return;
  orderOn(context.stream(), Access::Read);
  if (Capture* capture = Capture::underWay())
    capture->keep(deviceMemory_.share());
}

BufferRef Buffer::clone(Context& context) {
  if (whole_) {
    BufferRef copy = partOf(whole_, offset_, bytes_);
    copy->device(context, Access::Update);
    return copy;
  }
  const std::unique_lock lock(mutex_);
  std::optional<OutsideCapture> outside;
  if (!isReplayed_)
    outside.emplace();
  else if (Capture* capture = Capture::underWay(); capture && deviceMemory_.get())
    capture->keep(deviceMemory_.share());
  if (!deviceCurrent_)
    return hostCurrent_ ? copyOfHost(host_, bytes_) : create(bytes_);
  if (&users_.front()->device != &context.device()) {
    makeHostCurrent(Access::Read);
    return copyOfHost(host_, bytes_);
  }
  orderOn(context.stream(), Access::Read);
  DeviceMemory copy = context.allocate(bytes_);
  if (bytes_ > 0)
    context.queue().copy(copy.get(), device_, bytes_);
  return adopt(std::move(copy), bytes_);
}

void Buffer::adoptAsHost(DeviceMemory memory) {
  const DevicePtr address = memory.get();
  hostOwner_ = std::make_shared<DeviceMemory>(std::move(memory));
  host_ = reinterpret_cast<void*>(address.bits);
  hostCurrent_ = true;
}

void Buffer::makeHostCurrent(Access access) {
  if ((hostCurrent_ && !isReplayed_) || bytes_ == 0)
    return;
  if (!host_) {
    void* memory = allocateHost(bytes_);
    if (!memory)
      fail(ErrorKind::OutOfMemory, "out of host memory: ", bytes_, " more bytes are needed");
    hostOwner_ = std::shared_ptr<void>(memory, std::free);
    host_ = memory;
  }
  if (deviceCurrent_ && access != Access::Overwrite) {
    if (isReplayed_ && Capture::underWay())
      Capture::refuse("the host needs an array that the graph computes or reads");
    const OutsideCapture outside;
    pendingUpload_.reset();
    Stream& writer = *users_.front();
    writer.queue->download(host_, device_, bytes_, transfer_);
    ++writer.stats.downloads;
    writer.stats.downloadBytes += static_cast<std::int64_t>(bytes_);
  }
  hostCurrent_ = true;
}

void Buffer::placeOn(Context& context, Access access) {
  transfer_ = context.options().transfer;
  const bool onOtherDevice = deviceCurrent_ && &users_.front()->device != &context.device();
  // Mapped memory is only read: results belong in the device's own, faster memory.
  if (onOtherDevice || (mapping_ && access != Access::Read)) {
    makeHostCurrent(access);
    dropDeviceCopy();
  }
  if (deviceCurrent_)
    return;

  if (hostCurrent_ && access != Access::Overwrite) {
    upload(context, access);
  } else {
    deviceMemory_ = context.allocate(bytes_);
    device_ = deviceMemory_.get();
  }
  users_ = {context.stream()};
  deviceCurrent_ = true;
}

void Buffer::upload(Context& context, Access access) {
  pendingUpload_.reset();
  if (transfer_ == TransferMode::ZeroCopy && access == Access::Read && !Capture::underWay())
    mapping_ = context.device().mapHost(host_, bytes_);
  if (mapping_) {
    device_ = mapping_->address();
    return;
  }
  DeviceMemory memory = context.allocateForUpload(bytes_);
  pendingUpload_ = context.queue().upload(memory.get(), host_, bytes_, transfer_);
  device_ = memory.get();
  deviceMemory_ = std::move(memory);
  ++context.stats().uploads;
  context.stats().uploadBytes += static_cast<std::int64_t>(bytes_);
}

void Buffer::placeInGraph(Context& context, Capture& capture, Access access) {
  if (isReplayed_ || access != Access::Overwrite) {
    const OutsideCapture outside;
    if (mapping_)
      dropDeviceCopy();
    placeOn(context, access);
    orderOn(context.stream(), Access::Read);
    capture.keep(deviceMemory_.get() ? deviceMemory_.share() : deviceOwner_);
  }
  if (isReplayed_ || access == Access::Read)
    return;
  // Each replay has to start from the same contents, so the graph writes other memory.
  DeviceMemory memory = context.allocate(bytes_);
  if (access == Access::Update)
    context.queue().copy(memory.get(), device_, bytes_);
  dropDeviceCopy();
  device_ = memory.get();
  deviceMemory_ = std::move(memory);
  users_ = {context.stream()};
  deviceCurrent_ = isReplayed_ = true;
}

void Buffer::orderOn(const std::shared_ptr<Stream>& stream, Access access) {
  if (access == Access::Read) {
    if (std::find(users_.begin(), users_.end(), stream) == users_.end()) {
      stream->waitFor(*users_.front());
      // Whoever waits for the writer then waits for the oldest reader too.
      if (users_.size() > kMostRememberedReaders) {
        users_.front()->waitFor(*users_[1]);
        users_.erase(users_.begin() + 1);
      }
      users_.push_back(stream);
    }
  } else if (users_.size() > 1 || users_.front() != stream) {
    for (const auto& user : users_)
      stream->waitFor(*user);
    users_ = {stream};
  }
}

void Buffer::dropDeviceCopy() {
  for (const auto& user : users_) {
    if (mapping_ || deviceOwner_)
      user->queue->synchronize();  // These are released at once, not in stream order.
    else if (deviceMemory_.get())
      deviceMemory_.stream()->waitFor(*user);
  }
  users_.clear();
  mapping_.reset();
  deviceMemory_ = {};
  deviceOwner_.reset();
  device_ = {};
  deviceCurrent_ = isReplayed_ = false;
}

}  // namespace spargo
