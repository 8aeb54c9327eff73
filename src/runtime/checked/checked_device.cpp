#include "runtime/checked/checked_device.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "runtime/core/faults.h"
#include "runtime/core/host_memory.h"
#include "runtime/cpu/address.h"
#include "runtime/cpu/cpu_device.h"
#include "runtime/cpu/cpu_queue.h"
#include "support/error.h"

namespace spargo::checked {
namespace {

/// Reads as NaN in every floating-point type, and as -1 in an index.
constexpr unsigned char kPoison = 0xff;
constexpr std::size_t kGuardBytes = 64;

bool isIntact(const unsigned char* guard) {
  return std::all_of(guard, guard + kGuardBytes, [](auto byte) { return byte == kPoison; });
}

/// Poisons memory before and after its life, and watches a guard at each end.
class CheckedQueue : public cpu::CpuQueue {
public:
  DevicePtr allocate(std::size_t bytes) override {
    void* block = bytes < hostMemoryBytes() ? allocateHost(bytes + 2 * kGuardBytes) : nullptr;
    if (!block)
      return {};
    std::memset(block, kPoison, bytes + 2 * kGuardBytes);
    return {(reinterpret_cast<std::uintptr_t>(block) + kGuardBytes) | cpu::kCheckedTag};
  }

  void free(DevicePtr memory, std::size_t bytes) noexcept override {
    auto* start = cpu::address<unsigned char>(memory);
    if (!isIntact(start - kGuardBytes) || !isIntact(start + bytes))
      overrun_ = true;
    std::memset(start, kPoison, bytes);
    // Keeps the compiler from dropping the poison as a write to dying memory.
    asm volatile("" : : "r"(start) : "memory");
    std::free(start - kGuardBytes);
  }

  std::unique_ptr<Event> upload(DevicePtr to, const void* from, std::size_t bytes,
                                TransferMode mode) override {
    faults::before("an upload");
    return CpuQueue::upload(to, from, bytes, mode);
  }

  void download(void* to, DevicePtr from, std::size_t bytes, TransferMode mode) override {
    synchronize();
    CpuQueue::download(to, from, bytes, mode);
  }

  void copy(DevicePtr to, DevicePtr from, std::size_t bytes) override {
    faults::before("a copy");
    CpuQueue::copy(to, from, bytes);
  }

  void setBytes(DevicePtr to, std::uint8_t value, std::size_t bytes) override {
    faults::before("a fill");
    CpuQueue::setBytes(to, value, bytes);
  }

  std::unique_ptr<Event> record() override {
    faults::before("an event");
    return CpuQueue::record();
  }

  void synchronize() override {
    faults::before("a wait");
    if (overrun_.exchange(false))
      fail(ErrorKind::Device, "a kernel wrote outside its allocation");
  }

private:
  std::atomic<bool> overrun_ = false;
};

class CheckedDevice : public cpu::CpuDevice {
public:
  DeviceKind kind() const override { return DeviceKind::Checked; }
  std::string name() const override { return "checked"; }
  std::string description() const override { return "CPU kernels over separate, poisoned memory"; }
  bool owns(const void* pointer) override {
    return (reinterpret_cast<std::uintptr_t>(pointer) & cpu::kCheckedTag) != 0;
  }
  std::unique_ptr<Queue> createQueue() override { return std::make_unique<CheckedQueue>(); }

protected:
  void* kernelsAt(std::size_t place) override {
    faults::before("a launch");
    return CpuDevice::kernelsAt(place);
  }
};

}  // namespace

Device& device() {
  static CheckedDevice device;
  return device;
}

}  // namespace spargo::checked
