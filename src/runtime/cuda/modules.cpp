#include "runtime/cuda/modules.h"

#include <array>
#include <vector>

#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/handles.h"
#include "runtime/cuda/kernel_call.h"
#include "runtime/cuda/work_table.h"
#include "support/error.h"

namespace spargo::cuda {
namespace {

class CudaModule : public DeviceModule {
public:
  explicit CudaModule(const void* image) {
    cudaLibrary_t library = nullptr;
    checkWithLog(cudaLibraryLoadData(&library, image, options_.data(), values_.data(),
                                     options_.size(), nullptr, nullptr, 0),
                 "loading device code");
    library_.reset(library);
  }

  void* kernel(const char* name) override {
    cudaKernel_t kernel = nullptr;
    checkWithLog(cudaLibraryGetKernel(&kernel, library_.get(), name),
                 concat("loading the kernel ", name));
    return kernel;
  }

private:
  void checkWithLog(cudaError_t status, const std::string& action) const {
    check(status, log_[0] == '\0' ? action : concat(action, " (", log_.data(), ")"));
  }

  // The driver compiles PTX lazily, so these must last.
  std::array<char, 2048> log_{};
  std::array<cudaJitOption, 2> options_ = {cudaJitErrorLogBuffer, cudaJitErrorLogBufferSizeBytes};
  std::array<void*, 2> values_ = {log_.data(), reinterpret_cast<void*>(log_.size() - 1)};
  Owned<cudaLibrary_t, cudaLibraryUnload> library_;
};

KernelShape kernelShape(void* kernel, const LaunchShape& shape) {
  const auto toDim3 = [](const auto& sizes) { return dim3(sizes[0], sizes[1], sizes[2]); };
  return {kernel, toDim3(shape.grid), toDim3(shape.block), shape.sharedBytes};
}

class ModuleLoader : public GeneratedKernels {
public:
  explicit ModuleLoader(CudaDevice& device) : device_(device) {}

  std::unique_ptr<DeviceModule> load(const void* image) override {
    device_.activate();
    return std::make_unique<CudaModule>(image);
  }

  void launch(Context& context, void* kernel, const LaunchShape& shape,
              void** parameters) override {
    enqueue(context, {kernelShape(kernel, shape), parameters});
  }

  void launchOnWords(Context& context, void* kernel, const LaunchShape& shape,
                     std::span<void*> words) override {
    const std::vector<std::size_t> sizes(words.size(), sizeof(std::int64_t));
    enqueue(context, {kernelShape(kernel, shape), words.data(), sizes});
  }

  std::shared_ptr<const WorkTable> splitRows(Context& context, const CsrOperand& matrix) override {
    return workTableOf(context, matrix);
  }

  std::int64_t residentThreads() override {
    const cudaDeviceProp& properties = device_.properties();
    return std::int64_t{properties.multiProcessorCount} * properties.maxThreadsPerMultiProcessor;
  }

private:
  CudaDevice& device_;
};

}  // namespace

std::unique_ptr<GeneratedKernels> createModuleLoader(CudaDevice& device) {
  return std::make_unique<ModuleLoader>(device);
}

}  // namespace spargo::cuda
