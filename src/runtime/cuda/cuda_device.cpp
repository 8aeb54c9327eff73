#include "runtime/cuda/cuda_device.h"

#include <map>

#include "runtime/core/faults.h"
#include "runtime/cuda/cuda_queue.h"
#include "runtime/cuda/dense/cusolver.h"
#include "runtime/cuda/dense/kernels.h"
#include "runtime/cuda/driver.h"
#include "runtime/cuda/edges/kernels.h"
#include "runtime/cuda/generated/scheduler.h"
#include "runtime/cuda/loops/loops.h"
#include "runtime/cuda/modules.h"
#include "runtime/cuda/nccl_link.h"
#include "runtime/cuda/pinning.h"
#include "runtime/cuda/pool.h"
#include "runtime/cuda/products/attention/attention.h"
#include "runtime/cuda/products/cuda_products.h"
#include "runtime/cuda/products/spgemm/kernels.h"
#include "runtime/cuda/solve/kernels.h"
#include "runtime/cuda/status.h"
#include "runtime/cuda/structure/kernels.h"
#include "support/error.h"

namespace spargo::cuda {
namespace {

constexpr const char* kForkAdvice =
    "CUDA cannot be used in a process that was forked after its parent had started it; start the "
    "process with 'spawn' or 'forkserver', or use the device 'cpu'";

void refuseForkedChild() {
  if (isForkedChild())
    fail(ErrorKind::Unavailable, kForkAdvice);
}

}  // namespace

CudaDevice::CudaDevice(int index) : index_(index) {
  SPARGO_CUDA(cudaGetDeviceProperties, &properties_, index);
  context_ = retainPrimaryContext(index);
  makeCurrent(context_);
  pool_ = std::make_unique<Pool>(index, context_, properties_.totalGlobalMem);
  generatedKernels_ = createModuleLoader(*this);

  static CudaProducts products;
  offer<ProductKernels>(products);
  offer(structureKernels());
  offer(spgemmKernels());
  offer(solveKernels());
  offer(denseKernels());
  offer(factorisationKernels());
  offer(attentionKernels());
  offer(edgeKernels());
  offer(*generatedKernels_);
  offer(scheduler());
  offer(loopKernels());
  offer(linkKernels());
}

CudaDevice::~CudaDevice() = default;

std::string CudaDevice::name() const { return concat("cuda:", index_); }

std::string CudaDevice::description() const {
  return concat(properties_.name, ", sm_", properties_.major, properties_.minor, ", ",
                properties_.totalGlobalMem >> 20, " MiB");
}

std::size_t CudaDevice::availableBytes() {
  activate();
  std::size_t free = 0, total = 0;
  SPARGO_CUDA(cudaMemGetInfo, &free, &total);
  return free + pool_->idleBytes();
}

bool CudaDevice::owns(const void* pointer) {
  activate();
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
  return pin(*this, memory, bytes);
}

void CudaDevice::activate() {
  // Every launch, copy, event and wait starts here.
  faults::before("a CUDA call");
  if (!makeCurrent(context_))
    refuseForkedChild();
}

bool CudaDevice::tryActivate() noexcept { return makeCurrent(context_); }

GpuSurvey survey() {
  int count = 0, driverVersion = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  ignore(status);
  if (status != cudaSuccess) {
    ignore(cudaDriverGetVersion(&driverVersion));
    if (status == cudaErrorInitializationError)
      return GpuSurvey({}, concat("CUDA does not start. ", kForkAdvice));
    return GpuSurvey(
        {}, driverVersion == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status));
  }
  watchForForks();
  std::vector<GpuSurvey::Card> cards;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    SPARGO_CUDA(cudaGetDeviceProperties, &properties, index);
    cards.push_back({properties.name, 10 * properties.major + properties.minor});
  }
  return GpuSurvey(std::move(cards));
}

CudaDevice& device(int index) {
  refuseForkedChild();
  static std::mutex mutex;
  static auto& devices = *new std::map<int, CudaDevice>;
  const std::scoped_lock lock(mutex);
  return devices.try_emplace(index, index).first->second;
}

}  // namespace spargo::cuda
