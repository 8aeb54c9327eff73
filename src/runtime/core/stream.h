// A device queue with its accounts, and memory that is allocated and freed in its order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "runtime/core/device.h"
#include "runtime/core/stats.h"

namespace spargo {

/// Shared by a context and by all memory allocated through it, which may outlive the context.
struct Stream {
  Stream(Device& device, std::unique_ptr<Queue> queue) : device(device), queue(std::move(queue)) {}

  /// Holds back this stream's later work until all that `other` has been given so far is done.
  void waitFor(Stream& other);

  Device& device;
  const std::unique_ptr<Queue> queue;
  Stats stats;
};

/// Owns device memory. Work already on the stream may still use it after destruction.
class DeviceMemory {
public:
  DeviceMemory() = default;
  /// Adopts an allocation of the stream's queue; use Context::allocate.
  DeviceMemory(std::shared_ptr<Stream> stream, DevicePtr address, std::size_t bytes);
  /// One more owner of what `share` returned.
  explicit DeviceMemory(std::shared_ptr<DeviceMemory> block);
  DeviceMemory(DeviceMemory&& other) noexcept { swap(other); }
  DeviceMemory& operator=(DeviceMemory other) noexcept {
    swap(other);
    return *this;
  }
  ~DeviceMemory();

  /// Null for zero bytes, and otherwise aligned to 64 bytes or more.
  DevicePtr get() const { return address_; }
  std::size_t bytes() const { return bytes_; }
  const std::shared_ptr<Stream>& stream() const { return stream_; }

  /// The memory now lasts as long as the result too.
  std::shared_ptr<DeviceMemory> share();

  /// The caller gets the address, and may use it on any stream until the memory is freed.
  void expose() { (block_ ? *block_ : *this).isExposed_ = true; }
  bool isExposed() const { return (block_ ? *block_ : *this).isExposed_; }

private:
  void swap(DeviceMemory& other) noexcept;

  std::shared_ptr<Stream> stream_;
  DevicePtr address_;
  std::size_t bytes_ = 0;
  std::shared_ptr<DeviceMemory> block_;  ///< If set, it owns the memory.
  std::uint64_t interlude_ = 0;          ///< In which it was allocated: see OutsideCapture.
  bool isExposed_ = false;
};

}  // namespace spargo
