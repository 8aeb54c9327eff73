#pragma once

#include <deque>
#include <mutex>
#include <utility>

#include "runtime/core/device.h"

namespace spargo::cpu {

/// Does all work at once, on the calling thread.
class CpuQueue : public Queue {
public:
  CpuQueue() = default;
  CpuQueue(const CpuQueue&) = delete;
  CpuQueue& operator=(const CpuQueue&) = delete;
  ~CpuQueue() override;

  DevicePtr allocate(std::size_t bytes) override;
  void free(DevicePtr memory, std::size_t bytes) noexcept override;

  std::unique_ptr<Event> upload(DevicePtr to, const void* from, std::size_t bytes,
                                TransferMode mode) override;
  void download(void* to, DevicePtr from, std::size_t bytes, TransferMode mode) override;
  void copy(DevicePtr to, DevicePtr from, std::size_t bytes) override;
  void setBytes(DevicePtr to, std::uint8_t value, std::size_t bytes) override;

  std::unique_ptr<Event> record() override;
  void wait(Event&) override {}
  void synchronize() override {}
  void releaseIdleMemory() override { detach(); }
  void detach() noexcept override;

private:
  std::mutex poolMutex_;
  /// Large blocks with their sizes, oldest first. The system would unmap them, and a loop would
  /// pay for their page faults on every trip.
  std::deque<std::pair<void*, std::size_t>> pool_;
  std::size_t pooledBytes_ = 0;
};

}  // namespace spargo::cpu
