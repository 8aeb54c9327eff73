// The "Contexts" part of spargo/spargo.h.

#include <charconv>

#include "runtime/api/handles.h"
#include "runtime/core/capture.h"

#ifdef SPARGO_HAVE_CUDA
#include "runtime/cuda/cuda_queue.h"
#endif

using namespace spargo;
using namespace spargo::api;

namespace {

std::size_t parseBytes(const std::string& text) {
  std::size_t bytes = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, bytes);
  require(parsed.ec == std::errc() && parsed.ptr == end,
          "memory-limit must be a number of bytes, but is '", text, "'");
  return bytes;
}

void setOption(Options& options, std::string_view name, const std::string& value) {
  if (name == "kernels")
    options.kernels = parseChoice<KernelChoice>(name, value);
  else if (name == "transfer")
    options.transfer = parseChoice<TransferMode>(name, value);
  else if (name == "deterministic")
    options.deterministic = parseChoice<bool>(name, value);
  else if (name == "memory-limit")
    options.memoryLimit = parseBytes(value);
  else
    fail(ErrorKind::InvalidInput, "unknown option '", name,
         "'; choose kernels, transfer, deterministic or memory-limit");
}

}  // namespace

SpargoStatus spargoContextCreate(const char* device, void* stream, SpargoContext** context) {
  return guarded([&] {
    given(context, "context");
    *context = new SpargoContext(openDevice(given(device, "device")), stream);
  });
}

void spargoContextDestroy(SpargoContext* context) {
  guarded([&] {
    Capture::releaseRetired();
    delete context;
  });
}

int32_t spargoCurrentGpu() {
  int current = 0;
  guarded([&] { current = currentGpu(); });
  return current;
}

const char* spargoContextDevice(const SpargoContext* context) {
  return context ? context->deviceName.c_str() : "";
}

SpargoStatus spargoContextSetStream(SpargoContext* context, [[maybe_unused]] void* stream) {
  return guarded([&] {
    [[maybe_unused]] const Context& moved = given(context, "context")->context;
#ifdef SPARGO_HAVE_CUDA
    if (moved.device().kind() == DeviceKind::Cuda) {
      moved.device().activate();
      cuda::moveQueue(moved.queue(), static_cast<cudaStream_t>(stream));
    }
#endif
  });
}

SpargoStatus spargoContextSetOption(SpargoContext* context, const char* name, const char* value) {
  return guarded([&] {
    setOption(given(context, "context")->context.options(), given(name, "name"),
              given(value, "value"));
  });
}

SpargoStatus spargoContextSetInterrupt(SpargoContext* context, int (*shouldStop)(void*),
                                       void* user) {
  return guarded([&] {
    auto& watcher = given(context, "context")->context.options().onOperation;
    watcher = nullptr;
    if (shouldStop)
      watcher = [=](const char*, const char*) {
        if (shouldStop(user) != 0)
          throw Interruption();
      };
  });
}

SpargoStatus spargoContextSynchronize(SpargoContext* context) {
  return guarded([&] { enter(context).queue().synchronize(); });
}

SpargoStatus spargoContextReleaseMemory(SpargoContext* context) {
  return guarded([&] { enter(context).releaseIdleMemory(); });
}

SpargoStatus spargoContextKeepForGraph(SpargoContext* context, void (*release)(void*), void* user) {
  return guarded([&] {
    const std::shared_ptr<void> kept(user, given(release, "release"));
    enter(context);
    keepForGraph(kept);
  });
}

SpargoStatus spargoContextStats(const SpargoContext* context, SpargoStats* stats) {
  return guarded([&] {
    Capture::releaseRetired();
    const Stats& counts = given(context, "context")->context.stats();
    *given(stats, "stats") = {counts.uploads,        counts.uploadBytes, counts.downloads,
                              counts.downloadBytes,  counts.launches,    counts.liveDeviceBytes,
                              counts.peakDeviceBytes};
  });
}
