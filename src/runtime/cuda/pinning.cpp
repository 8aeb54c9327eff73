#include "runtime/cuda/pinning.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/cuda/handles.h"

namespace spargo::cuda {
namespace {

class Registration {
public:
  Registration(CudaDevice& device, void* registered) : device_(device), memory_(registered) {}
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration() {
    if (device_.tryActivate())
      ignore(cudaHostUnregister(memory_));
  }

private:
  CudaDevice& device_;
  void* memory_;
};
using Registrations = std::vector<std::shared_ptr<Registration>>;

class Registry {
public:
  std::shared_ptr<Registration> add(CudaDevice& device, void* memory, std::size_t bytes) {
    const cudaError_t status =
        cudaHostRegister(memory, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped);
    ignore(status);
    if (status != cudaSuccess)
      return nullptr;
    auto registration = std::make_shared<Registration>(device, memory);
    const auto begin = reinterpret_cast<std::uintptr_t>(memory);
    const std::scoped_lock lock(mutex_);
    std::erase_if(ranges_, [](const Range& range) { return range.registration.expired(); });
    ranges_.push_back({begin, begin + bytes, registration});
    return registration;
  }

  Registrations overlapping(const void* memory, std::size_t bytes) {
    const auto begin = reinterpret_cast<std::uintptr_t>(memory);
    Registrations found;
    const std::scoped_lock lock(mutex_);
    for (const Range& range : ranges_)
      if (range.begin < begin + bytes && begin < range.end && !range.registration.expired())
        found.push_back(range.registration.lock());
    return found;
  }

private:
  struct Range {
    std::uintptr_t begin, end;
    std::weak_ptr<Registration> registration;
  };

  std::mutex mutex_;
  std::vector<Range> ranges_;
};

Registry& registry() {
  static auto& registry = *new Registry;
  return registry;
}

class Mapping : public HostMapping {
public:
  Mapping(std::shared_ptr<Registration> registration, void* memory)
      : registration_(std::move(registration)) {
    SPARGO_CUDA(cudaHostGetDevicePointer, &mapped_, memory, 0);
  }
  DevicePtr address() const override { return {reinterpret_cast<std::uintptr_t>(mapped_)}; }

private:
  std::shared_ptr<Registration> registration_;
  void* mapped_ = nullptr;
};

/// False for a range that begins within a registration and ends beyond it.
bool tryCopy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  const cudaError_t status = cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream);
  ignore(status);
  if (status != cudaErrorInvalidValue)
    check(status, "cudaMemcpyAsync");
  return status == cudaSuccess;
}

/// Calls `copy(stage, offset, bytes)` for each part of an array, with room that is not registered.
void copyInParts(std::size_t bytes, const auto& copy) {
  constexpr std::size_t kPartBytes = std::size_t{1} << 20;
  std::vector<std::byte> stage(std::min(bytes, kPartBytes));
  for (std::size_t offset = 0; offset < bytes; offset += kPartBytes)
    copy(stage.data(), offset, std::min(kPartBytes, bytes - offset));
}

}  // namespace

std::unique_ptr<HostMapping> pin(CudaDevice& device, void* memory, std::size_t bytes) {
  auto registration = registry().add(device, memory, bytes);
  return registration ? std::make_unique<Mapping>(std::move(registration), memory) : nullptr;
}

std::shared_ptr<void> holdForCopy(CudaDevice& device, const void* memory, std::size_t bytes,
                                  bool wanted) {
  if (Registrations others = registry().overlapping(memory, bytes); !others.empty())
    return std::make_shared<Registrations>(std::move(others));
  return wanted ? registry().add(device, const_cast<void*>(memory), bytes) : nullptr;
}

// A copy of memory that is not registered returns only when the driver is done with that memory.

void copyToDevice(DevicePtr to, const void* from, std::size_t bytes, cudaStream_t stream) {
  if (tryCopy(address<void>(to), from, bytes, stream))
    return;
  copyInParts(bytes, [&](void* stage, std::size_t offset, std::size_t part) {
    std::memcpy(stage, static_cast<const std::byte*>(from) + offset, part);
    SPARGO_CUDA(cudaMemcpyAsync, address<std::byte>(to) + offset, stage, part, cudaMemcpyDefault,
                stream);
  });
}

void copyToHost(void* to, DevicePtr from, std::size_t bytes, cudaStream_t stream) {
  if (tryCopy(to, address<void>(from), bytes, stream))
    return;
  copyInParts(bytes, [&](void* stage, std::size_t offset, std::size_t part) {
    SPARGO_CUDA(cudaMemcpyAsync, stage, address<std::byte>(from) + offset, part, cudaMemcpyDefault,
                stream);
    std::memcpy(static_cast<std::byte*>(to) + offset, stage, part);
  });
}

}  // namespace spargo::cuda
