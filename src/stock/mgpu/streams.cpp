// Entry points for devices, streams and events.
#include "stock/mgpu/interface.h"
#include "stock/mgpu/library.h"

using namespace spargo;
using namespace spargo::mgpu;

namespace {

/// Null until it is first recorded, and waiting for it does nothing till then.
using EventHandle = std::unique_ptr<Event>;

/// The runtime makes vendor handles on first use and keeps them, so only the device is opened here.
void openEnvironment(const char* call) {
  guarded(call, [] { Library::current(); });
}

}  // namespace

void mgpuSetDefaultDevice(int32_t index) {
  guarded(__func__, [&] { Library::current().selectGpu(index); });
}

void mgpuCreateSparseEnv() { openEnvironment(__func__); }
void mgpuCreateSparseLtEnv() { openEnvironment(__func__); }
void mgpuDestroySparseEnv() {}
void mgpuDestroySparseLtEnv() {}

void* mgpuStreamCreate() {
  return guarded(__func__, [] { return Library::current().takeStream(); });
}

void mgpuStreamDestroy(void* stream) {
  guarded(__func__, [&] { Library::current().returnStream(stream); });
}

void mgpuStreamSynchronize(void* stream) {
  onStream(__func__, stream, [](Context& context) {
    context.queue().synchronize();
    Library::current().noteKernels(context, false);
  });
}

void mgpuStreamWaitEvent(void* stream, void* event) {
  onStream(__func__, stream, [&](Context& context) {
    if (const auto& recorded = handleAs<EventHandle>(event))
      context.queue().wait(*recorded);
  });
}

void* mgpuEventCreate() {
  return guarded(__func__, [] { return new EventHandle; });
}

void mgpuEventDestroy(void* event) { delete static_cast<EventHandle*>(event); }

void mgpuEventSynchronize(void* event) {
  guarded(__func__, [&] {
    if (const auto& recorded = handleAs<EventHandle>(event))
      recorded->synchronize();
  });
}

void mgpuEventRecord(void* event, void* stream) {
  onStream(__func__, stream,
           [&](Context& context) { handleAs<EventHandle>(event) = context.queue().record(); });
}
