// Entry points for the program's own kernels.
#include <algorithm>
#include <limits>

#include "runtime/kernels/generated.h"
#include "stock/mgpu/interface.h"
#include "stock/mgpu/library.h"

using namespace spargo;
using namespace spargo::mgpu;

namespace {

/// Loaded when a kernel is first needed, as MLIR loads every module at start-up, even where there
/// is no GPU and no kernel will run.
class Module {
public:
  explicit Module(std::string image) : image_(std::move(image)) {}

  void* kernel(const char* name) {
    Device& device = Library::current().device();
    if (device.kind() != DeviceKind::Cuda)
      fail(ErrorKind::Unsupported, "the kernel ", name, " needs a GPU, but the device is ",
           device.name());
    const std::scoped_lock lock(mutex_);
    if (!loaded_)
      loaded_ = device.kernels<GeneratedKernels>().load(image_.c_str());
    return loaded_->kernel(name);
  }

private:
  const std::string image_;
  std::mutex mutex_;
  std::unique_ptr<DeviceModule> loaded_;
};

std::array<std::uint32_t, 3> extent(const char* what, int64_t x, int64_t y, int64_t z) {
  require(std::min({x, y, z}) >= 0 && std::max({x, y, z}) <= std::numeric_limits<int32_t>::max(),
          "a ", what, " of ", x, "x", y, "x", z, " is out of range");
  return {static_cast<std::uint32_t>(x), static_cast<std::uint32_t>(y),
          static_cast<std::uint32_t>(z)};
}

}  // namespace

void* mgpuModuleLoad(const void* image, size_t bytes) {
  return guarded(__func__, [&] { return new Module({static_cast<const char*>(image), bytes}); });
}

void* mgpuModuleLoadJIT(const char* ptx, int32_t /*optimisation*/) {
  return guarded(__func__, [&] { return new Module(ptx); });
}

void mgpuModuleUnload(void* module) { delete static_cast<Module*>(module); }

void* mgpuModuleGetFunction(void* module, const char* name) {
  return guarded(__func__, [&] { return handleAs<Module>(module).kernel(name); });
}

void mgpuLaunchKernel(void* kernel, int64_t gridX, int64_t gridY, int64_t gridZ, int64_t blockX,
                      int64_t blockY, int64_t blockZ, int32_t sharedBytes, void* stream,
                      void** parameters, void** extra, size_t /*parameterCount*/) {
  onStream(__func__, stream, [&](Context& context) {
    require(extra == nullptr, "extra launch options are not supported");
    const LaunchShape shape = {extent("grid", gridX, gridY, gridZ),
                               extent("block", blockX, blockY, blockZ),
                               static_cast<std::uint32_t>(sharedBytes)};
    // A loop over an empty tensor comes as an empty launch.
    if (std::min({gridX, gridY, gridZ, blockX, blockY, blockZ}) == 0)
      return;
    context.device().kernels<GeneratedKernels>().launch(context, kernel, shape, parameters);
    Library::current().noteKernels(context, true);
  });
}
