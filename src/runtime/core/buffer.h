// An array with a host copy, a device copy or both, moved only when the other side asks.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/core/device.h"
#include "runtime/core/stream.h"

namespace spargo {

class Context;
class Buffer;
using BufferRef = std::shared_ptr<Buffer>;

enum class Access {
  Read,
  Update,     ///< Read and written.
  Overwrite,  ///< Wholly written, so the old contents are not fetched.
};

/// Many threads may read a buffer at once. Only its sole owner writes it.
class Buffer {
public:
  /// Undefined contents. Memory is allocated on the side that first asks.
  static BufferRef create(std::size_t bytes);
  static BufferRef copyOfHost(const void* data, std::size_t bytes);
  /// Takes the first `bytes` of the memory.
  static BufferRef adopt(DeviceMemory memory, std::size_t bytes);
  /// Over host memory that `owner` keeps alive, or the caller if it is null. Writes go in place.
  static BufferRef overHost(void* data, std::size_t bytes, std::shared_ptr<void> owner);
  /// The same over device memory whose contents are ready in the context's stream order.
  static BufferRef overDevice(Context& context, DevicePtr data, std::size_t bytes,
                              std::shared_ptr<void> owner);
  /// Reads through to a range of `whole`, which it shares, until it is first written.
  static BufferRef partOf(const BufferRef& whole, std::size_t offset, std::size_t bytes);

  template <typename T>
  static BufferRef fromVector(std::vector<T> items) {
    auto owner = std::make_shared<std::vector<T>>(std::move(items));
    return overHost(owner->data(), owner->size() * sizeof(T), owner);
  }

  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  std::size_t bytes() const { return bytes_; }
  /// Null unless this is a part of another buffer.
  const BufferRef& whole() const { return whole_; }
  /// Changes with every write and is never shared with another buffer.
  std::uint64_t version() const;
  /// Whether a captured graph writes it, or may find other contents there with each replay. It then
  /// has a new version whenever it is asked, and its host copy is never current.
  bool isReplayed() const { return whole_ ? whole_->isReplayed() : isReplayed_.load(); }
  bool isCurrentOnHost() const;

  /// Waits for the device if it has to.
  void* host(Access access);
  /// Ordered with the context's stream. Null for an empty buffer.
  DevicePtr device(Context& context, Access access);
  /// The device copy, for the caller of the API to read and write on any stream.
  DevicePtr expose(Context& context);
  /// Says that the context's next work uses the address which `expose` gave. Nothing is moved.
  void noteUse(Context& context);

  template <typename T>
  std::span<const T> read() {
    return {static_cast<const T*>(host(Access::Read)), bytes_ / sizeof(T)};
  }
  template <typename T>
  std::span<T> write(Access access = Access::Overwrite) {
    return {static_cast<T*>(host(access)), bytes_ / sizeof(T)};
  }

  /// A copy, made on the device unless only the host's side is current.
  BufferRef clone(Context& context);

private:
  explicit Buffer(std::size_t bytes);

  DevicePtr deviceOfPart(Context& context, Access access);
  void makeHostCurrent(Access access);
  void placeOn(Context& context, Access access);
  void upload(Context& context, Access access);
  void placeInGraph(Context& context, Capture& capture, Access access);
  void orderOn(const std::shared_ptr<Stream>& stream, Access access);
  void dropDeviceCopy();
  void adoptAsHost(DeviceMemory memory);

  const std::size_t bytes_;
  std::uint64_t version_;
  mutable std::mutex mutex_;

  BufferRef whole_;
  std::size_t offset_ = 0;

  void* host_ = nullptr;
  std::shared_ptr<void> hostOwner_;
  bool hostCurrent_ = false;
  std::unique_ptr<Event> pendingUpload_;  ///< Until then the host copy must not change.

  DevicePtr device_;  ///< Within one of the next three.
  DeviceMemory deviceMemory_;
  std::shared_ptr<void> deviceOwner_;
  std::unique_ptr<HostMapping> mapping_;
  bool deviceCurrent_ = false;
  std::atomic<bool> isReplayed_ = false;
  TransferMode transfer_ = TransferMode::Auto;
  /// The stream that last wrote the device copy, then those that have read it since.
  std::vector<std::shared_ptr<Stream>> users_;
};

}  // namespace spargo
