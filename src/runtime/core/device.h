// What a device must provide. Transfer logic, accounting and plans sit above this interface.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <typeindex>
#include <vector>

#include "support/choices.h"

namespace spargo {

class Capture;

/// An address in a device's memory. Only the device's own code may look behind it, with
/// cpu::address or cuda::address.
struct DevicePtr {
  std::uintptr_t bits = 0;

  DevicePtr offsetBy(std::size_t bytes) const { return {bits + bytes}; }
  bool isAligned(std::size_t bytes) const { return bits % bytes == 0; }
  explicit operator bool() const { return bits != 0; }
  bool operator==(const DevicePtr&) const = default;
};

/// A point in a queue's work.
class Event {
public:
  virtual ~Event() = default;
  virtual void synchronize() = 0;
};

/// Host memory that the device can address, for as long as this object lives.
class HostMapping {
public:
  virtual ~HostMapping() = default;
  virtual DevicePtr address() const = 0;
};

/// An in-order queue of work on one device.
class Queue {
public:
  virtual ~Queue() = default;

  /// Pooled and ordered with the queue's work. Returns null when the device is full.
  virtual DevicePtr allocate(std::size_t bytes) = 0;
  /// Memory whose first use is an upload, which then need not wait for the queue's earlier work.
  virtual DevicePtr allocateForUpload(std::size_t bytes) { return allocate(bytes); }
  virtual void free(DevicePtr memory, std::size_t bytes) noexcept = 0;
  /// For memory that work on any other stream of the process may still be using.
  virtual void freeExposed(DevicePtr memory, std::size_t bytes) noexcept { free(memory, bytes); }
  /// Gives the system what is pooled.
  virtual void releaseIdleMemory() {}

  /// May return before `from` has been read; then the event says when, and is null otherwise.
  /// Destroying the event waits for it.
  virtual std::unique_ptr<Event> upload(DevicePtr to, const void* from, std::size_t bytes,
                                        TransferMode mode) = 0;
  /// Returns when `to` is filled.
  virtual void download(void* to, DevicePtr from, std::size_t bytes, TransferMode mode) = 0;
  virtual void copy(DevicePtr to, DevicePtr from, std::size_t bytes) = 0;
  virtual void setBytes(DevicePtr to, std::uint8_t value, std::size_t bytes) = 0;

  virtual std::unique_ptr<Event> record() = 0;
  /// Holds back later work until the event, which a queue of the same device recorded.
  virtual void wait(Event& event) = 0;
  virtual void synchronize() = 0;

  /// The cudaStream_t of a CUDA queue; null for others.
  virtual void* nativeHandle() { return nullptr; }
  /// Begins a Visit. Returns the capture that the caller's stream is recording, if any.
  virtual std::shared_ptr<Capture> enter() { return nullptr; }
  /// Ends it. The caller may destroy the stream before the next.
  virtual void leave() noexcept {}
  /// Stops using a caller's stream, which may be destroyed from here on.
  virtual void detach() noexcept {}
};

enum class DeviceKind { Cpu, Checked, Cuda };

/// One per process and physical device. Safe across threads.
class Device {
public:
  virtual ~Device() = default;

  virtual DeviceKind kind() const = 0;
  /// As --device spells it: "cpu", "cuda:0".
  virtual std::string name() const = 0;
  virtual std::string description() const = 0;
  /// Bytes that allocations could still get, pooled ones included.
  virtual std::size_t availableBytes() = 0;
  /// Whether `pointer` lies in this device's own memory rather than the host's.
  virtual bool owns(const void* pointer) = 0;

  virtual std::unique_ptr<Queue> createQueue() = 0;
  /// A queue over the caller's cudaStream_t. Other devices ignore the handle.
  virtual std::unique_ptr<Queue> borrowQueue(void* /*nativeHandle*/) { return createQueue(); }
  /// Null for memory that cannot be mapped, such as read-only pages or a range that already is.
  virtual std::unique_ptr<HostMapping> mapHost(void* memory, std::size_t bytes) = 0;
  /// Makes this the calling thread's device.
  virtual void activate() {}

  /// The device's kernels of one family, which is an interface in runtime/kernels/. A family that
  /// the device lacks is ErrorKind::Unsupported.
  template <typename Family>
  Family& kernels() {
    return *static_cast<Family*>(kernelsAt(placeOf<Family>()));
  }

  /// Whether tensors have one copy, which host and device share.
  bool sharesHostMemory() const { return kind() == DeviceKind::Cpu; }

protected:
  /// For the constructor. The kernels must live as long as the device.
  template <typename Family>
  void offer(Family& kernels) {
    families_.resize(std::max(families_.size(), placeOf<Family>() + 1));
    families_[placeOf<Family>()] = &kernels;
  }
  virtual void* kernelsAt(std::size_t place);

private:
  /// A small number for each family, so that finding one costs an index.
  template <typename Family>
  static std::size_t placeOf() {
    static const std::size_t place = placeOf(typeid(Family));
    return place;
  }
  static std::size_t placeOf(std::type_index family);

  std::vector<void*> families_;
};

/// Opens "cpu", "checked", "cuda:N", "cuda" or "auto". The last two are explained at chooseGpu.
/// A missing GPU is ErrorKind::Unavailable; an unknown name is ErrorKind::InvalidInput.
Device& openDevice(std::string_view name);

struct GpuSurvey {
  struct Card {
    std::string name;
    int architecture;  ///< 90 for sm_90.
  };
  /// `whyNone` says why there are no cards.
  explicit GpuSurvey(std::vector<Card> cards, std::string whyNone = "");

  std::vector<Card> cards;
  int count = 0;        ///< Of the cards that Spargo can use.
  std::string whyNone;  ///< Set when count is 0.
};
const GpuSurvey& surveyGpus();

/// The GPU that is current on the calling thread, and 0 if none is.
int currentGpu();

/// The card that "cuda:N", "cuda" or "auto" names. "cuda" is the current one. So is "auto", but
/// if that card is too old it takes the first that is not, and gives -1 if all are.
int chooseGpu(std::string_view name, const GpuSurvey& gpus, int current);

}  // namespace spargo
