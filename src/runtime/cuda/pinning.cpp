#include "runtime/cuda/pinning.h"

#include "runtime/cuda/handles.h"

namespace spargo::cuda {
namespace {

class Registration : public HostMapping {
public:
  explicit Registration(void* registered) : memory_(registered) {
    SPARGO_CUDA(cudaHostGetDevicePointer, &mapped_, registered, 0);
  }
  DevicePtr address() const override { return {reinterpret_cast<std::uintptr_t>(mapped_)}; }

private:
  Owned<void*, cudaHostUnregister> memory_;
  void* mapped_ = nullptr;
};

}  // namespace

std::unique_ptr<HostMapping> pin(void* memory, std::size_t bytes) {
  const cudaError_t status =
      cudaHostRegister(memory, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped);
  ignore(status);
  return status == cudaSuccess ? std::make_unique<Registration>(memory) : nullptr;
}

}  // namespace spargo::cuda
