#include "runtime/cuda/generated/loaded_code.h"

#include <charconv>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "runtime/kernels/generated.h"
#include "support/error.h"

namespace spargo::cuda {
namespace {

struct LoadedCode {
  std::unique_ptr<DeviceModule> module;
  std::map<std::pair<int, std::string>, void*> kernels;
};

/// Not its address: another program's code may come to lie there.
std::uint64_t hashOf(const char* ptx) {
  constexpr int kFirstDigit = 3, kDigits = 16, kHexadecimal = 16;
  std::uint64_t hash = 0;
  std::from_chars(ptx + kFirstDigit, ptx + kFirstDigit + kDigits, hash, kHexadecimal);
  return hash;
}

}  // namespace

void* findKernel(Device& device, const char* ptx, std::string_view name, int number) {
  static std::mutex mutex;
  // Never destroyed, like the devices.
  static auto& loaded = *new std::map<std::pair<Device*, std::uint64_t>, LoadedCode>;
  const std::scoped_lock lock(mutex);
  LoadedCode& code = loaded[{&device, hashOf(ptx)}];
  if (!code.module)
    code.module = device.kernels<GeneratedKernels>().load(ptx);
  void*& kernel = code.kernels[{number, std::string(name)}];
  if (!kernel)
    kernel = code.module->kernel(concat(name, number).c_str());
  return kernel;
}

}  // namespace spargo::cuda
