#include "runtime/core/device.h"

#include <charconv>
#include <map>
#include <mutex>

#include "runtime/checked/checked_device.h"
#include "runtime/cpu/cpu_device.h"
#include "support/error.h"

#ifdef SPARGO_HAVE_CUDA
#include "runtime/cuda/cuda_device.h"
#endif

namespace spargo {
namespace {

Device& openGpu(int index) {
  const GpuSurvey& gpus = surveyGpus();
  if (gpus.count == 0)
    fail(ErrorKind::Unavailable, "no CUDA device: ", gpus.whyNone);
#ifdef SPARGO_HAVE_CUDA
  if (index < gpus.count)
    return cuda::device(index);
#endif
  fail(ErrorKind::Unavailable, "no device cuda:", index, "; the last one is cuda:", gpus.count - 1);
}

}  // namespace

void* Device::kernelsAt(std::size_t place) {
  if (place >= families_.size() || families_[place] == nullptr)
    fail(ErrorKind::Unsupported, "the device ", name(), " has no kernels for this operation");
  return families_[place];
}

std::size_t Device::placeOf(std::type_index family) {
  static std::mutex mutex;
  static auto& places = *new std::map<std::type_index, std::size_t>;
  const std::scoped_lock lock(mutex);
  return places.try_emplace(family, places.size()).first->second;
}

const GpuSurvey& surveyGpus() {
#ifdef SPARGO_HAVE_CUDA
  static const GpuSurvey survey = cuda::survey();
#else
  static const GpuSurvey survey{0, "Spargo was built without the CUDA toolkit"};
#endif
  return survey;
}

Device& openDevice(std::string_view name) {
  if (name == "cpu" || (name == "auto" && surveyGpus().count == 0))
    return cpu::device();
  if (name == "checked")
    return checked::device();
  if (name == "cuda" || name == "auto")
    return openGpu(0);

  constexpr std::string_view kPrefix = "cuda:";
  if (name.starts_with(kPrefix)) {
    int index = -1;
    const char* last = name.data() + name.size();
    if (std::from_chars(name.data() + kPrefix.size(), last, index).ptr == last && index >= 0)
      return openGpu(index);
  }
  fail(ErrorKind::InvalidInput, "unknown device '", name,
       "'; choose auto, cpu, cuda, cuda:N or checked");
}

}  // namespace spargo
