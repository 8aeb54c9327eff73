#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "runtime/core/context.h"
#include "runtime/core/device.h"
#include "runtime/core/type_map.h"
#include "runtime/kernels/generated.h"

struct CUctx_st;

namespace spargo::cuda {

class Pool;

class CudaDevice : public Device {
public:
  explicit CudaDevice(int index);
  ~CudaDevice() override;

  DeviceKind kind() const override { return DeviceKind::Cuda; }
  std::string name() const override;
  std::string description() const override;
  std::size_t availableBytes() override;
  bool owns(const void* pointer) override;

  std::unique_ptr<Queue> createQueue() override;
  std::unique_ptr<Queue> borrowQueue(void* nativeHandle) override;
  std::unique_ptr<HostMapping> mapHost(void* memory, std::size_t bytes) override;
  void activate() override;
  /// The same for clean-up, which is to be left undone if this is false.
  bool tryActivate() noexcept;

  int index() const { return index_; }
  const cudaDeviceProp& properties() const { return properties_; }
  Pool& pool() const { return *pool_; }

  /// The device's one `Library`, such as a vendor's handle, default-constructed on first use.
  template <typename Library>
  Library& library() {
    const std::scoped_lock lock(librariesMutex_);
    activate();
    return *libraries_.obtain<Library>(0, [] { return Library(); });
  }

private:
  int index_;
  cudaDeviceProp properties_{};
  CUctx_st* context_ = nullptr;
  std::unique_ptr<Pool> pool_;
  std::unique_ptr<GeneratedKernels> generatedKernels_;
  std::mutex librariesMutex_;
  TypeMap libraries_;
};

GpuSurvey survey();
/// Lives until the process ends, and is not destroyed then: the driver may have shut down first.
CudaDevice& device(int index);

inline CudaDevice& deviceOf(const Context& context) {
  return static_cast<CudaDevice&>(context.device());
}

/// The stream for the context's next work, with its device made the calling thread's.
inline cudaStream_t streamOf(const Context& context) {
  return static_cast<cudaStream_t>(context.queue().nativeHandle());
}

template <typename T>
T* address(DevicePtr pointer) {
  return reinterpret_cast<T*>(pointer.bits);
}

template <typename T>
T* address(const DeviceMemory& memory) {
  return address<T>(memory.get());
}

}  // namespace spargo::cuda
