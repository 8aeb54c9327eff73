#include "runtime/cpu/cpu_device.h"

#include "runtime/core/host_memory.h"
#include "runtime/cpu/address.h"
#include "runtime/cpu/cpu_queue.h"
#include "runtime/cpu/dense/kernels.h"
#include "runtime/cpu/dense/lapack.h"
#include "runtime/cpu/edges/kernels.h"
#include "runtime/cpu/generated/scheduler.h"
#include "runtime/cpu/products/attention.h"
#include "runtime/cpu/products/cpu_products.h"
#include "runtime/cpu/products/spgemm/kernels.h"
#include "runtime/cpu/solve/kernels.h"
#include "runtime/cpu/structure/kernels.h"
#include "support/error.h"
#include "support/parallel.h"

namespace spargo::cpu {
namespace {

class PlainMapping : public HostMapping {
public:
  explicit PlainMapping(DevicePtr address) : address_(address) {}
  DevicePtr address() const override { return address_; }

private:
  DevicePtr address_;
};

}  // namespace

CpuDevice::CpuDevice() {
  static CpuProducts products;
  offer<ProductKernels>(products);
  offer(structureKernels());
  offer(spgemmKernels());
  offer(solveKernels());
  offer(denseKernels());
  offer(factorisationKernels());
  offer(attentionKernels());
  offer(edgeKernels());
  offer(scheduler());
}

std::string CpuDevice::description() const {
  return concat(threadCount(), " threads, ", hostMemoryBytes() >> 20, " MiB");
}

std::size_t CpuDevice::availableBytes() { return hostMemoryBytes(); }

std::unique_ptr<Queue> CpuDevice::createQueue() { return std::make_unique<CpuQueue>(); }

std::unique_ptr<HostMapping> CpuDevice::mapHost(void* memory, std::size_t /*bytes*/) {
  const auto bits = reinterpret_cast<std::uintptr_t>(memory);
  return std::make_unique<PlainMapping>(DevicePtr{sharesHostMemory() ? bits : bits | kCheckedTag});
}

Device& device() {
  static CpuDevice device;
  return device;
}

}  // namespace spargo::cpu
