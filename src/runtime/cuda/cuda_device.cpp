#include "runtime/cuda/cuda_device.h"

#include <limits>
#include <map>

#include "runtime/core/faults.h"
#include "runtime/cuda/cuda_queue.h"
#include "runtime/cuda/dense/kernels.h"
#include "runtime/cuda/generated/scheduler.h"
#include "runtime/cuda/modules.h"
#include "runtime/cuda/pinning.h"
#include "runtime/cuda/products/attention/attention.h"
#include "runtime/cuda/products/cuda_products.h"
#include "runtime/cuda/products/spgemm/kernels.h"
#include "runtime/cuda/status.h"
#include "runtime/cuda/structure/kernels.h"
#include "support/error.h"

namespace spargo::cuda {
namespace {

constexpr int kOldestMajorVersion = 8;

cudaMemPool_t createPool(int device) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  cudaMemPool_t pool = nullptr;
  SPARGO_CUDA(cudaMemPoolCreate, &pool, &properties);
  // By default a pool hands its memory back to the driver at every synchronisation.
  auto keepAll = std::numeric_limits<std::uint64_t>::max();
  SPARGO_CUDA(cudaMemPoolSetAttribute, pool, cudaMemPoolAttrReleaseThreshold, &keepAll);
  return pool;
}

}  // namespace

CudaDevice::CudaDevice(int index) : index_(index) {
  SPARGO_CUDA(cudaGetDeviceProperties, &properties_, index);
  if (properties_.major < kOldestMajorVersion)
    fail(ErrorKind::Unavailable, properties_.name, " is older than sm_80, which Spargo needs");
  SPARGO_CUDA(cudaSetDevice, index);
  pool_ = createPool(index);
  generatedKernels_ = createModuleLoader(*this);

  static CudaProducts products;
  offer<ProductKernels>(products);
  offer(structureKernels());
  offer(spgemmKernels());
  offer(denseKernels());
  offer(attentionKernels());
  offer(*generatedKernels_);
  offer(scheduler());
}

std::string CudaDevice::name() const { return concat("cuda:", index_); }

std::string CudaDevice::description() const {
  return concat(properties_.name, ", sm_", properties_.major, properties_.minor, ", ",
                properties_.totalGlobalMem >> 20, " MiB");
}

std::size_t CudaDevice::availableBytes() {
  activate();
  std::size_t free = 0, total = 0;
  std::uint64_t reserved = 0, used = 0;
  SPARGO_CUDA(cudaMemGetInfo, &free, &total);
  SPARGO_CUDA(cudaMemPoolGetAttribute, pool_, cudaMemPoolAttrReservedMemCurrent, &reserved);
  SPARGO_CUDA(cudaMemPoolGetAttribute, pool_, cudaMemPoolAttrUsedMemCurrent, &used);
  return free + reserved - used + spareBytes_;
}

bool CudaDevice::owns(const void* pointer) {
  cudaPointerAttributes attributes{};
  SPARGO_CUDA(cudaPointerGetAttributes, &attributes, pointer);
  return attributes.type == cudaMemoryTypeDevice || attributes.type == cudaMemoryTypeManaged;
}

std::unique_ptr<Queue> CudaDevice::createQueue() { return createOwnQueue(*this); }

std::unique_ptr<Queue> CudaDevice::borrowQueue(void* nativeHandle) {
  return createQueueOver(*this, static_cast<cudaStream_t>(nativeHandle));
}

std::unique_ptr<HostMapping> CudaDevice::mapHost(void* memory, std::size_t bytes) {
  activate();
  return pin(memory, bytes);
}

void CudaDevice::activate() {
  // Every launch, copy, event and wait starts here.
  faults::before("a CUDA call");
  SPARGO_CUDA(cudaSetDevice, index_);
}

GpuSurvey survey() {
  int count = 0, driverVersion = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  ignore(status);
  if (status == cudaSuccess && count > 0)
    return {count, ""};
  ignore(cudaDriverGetVersion(&driverVersion));
  return {0, driverVersion == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status)};
}

CudaDevice& device(int index) {
  static std::mutex mutex;
  static auto& devices = *new std::map<int, CudaDevice>;
  const std::scoped_lock lock(mutex);
  return devices.try_emplace(index, index).first->second;
}

}  // namespace spargo::cuda
