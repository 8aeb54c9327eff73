#include "stock/mgpu/library.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace spargo::mgpu {
namespace {

std::atomic<Library*> sessionLibrary;
thread_local Device* selectedGpu = nullptr;

Device& deviceFromEnvironment() {
  const char* variable = std::getenv("SPARGO_DEVICE");
  const std::string name = variable && *variable ? variable : "auto";
  try {
    Device& device = openDevice(name);
    if (name == "auto" && device.kind() != DeviceKind::Cuda)
      std::fprintf(stderr, "spargo: running on the CPU: %s\n", surveyGpus().whyNone.c_str());
    return device;
  } catch (const Error& error) {
    throw error.at("SPARGO_DEVICE");
  }
}

}  // namespace

Library& Library::current() {
  if (Library* library = sessionLibrary)
    return *library;
  // Never destroyed: MLIR's modules call in from their own destructors at exit.
  static auto* library = new Library(deviceFromEnvironment(), {});
  return *library;
}

std::unique_ptr<Library> Library::setSession(std::unique_ptr<Library> library) {
  selectedGpu = nullptr;
  return std::unique_ptr<Library>(sessionLibrary.exchange(library.release()));
}

Device& Library::device() const {
  return selectedGpu && device_.kind() == DeviceKind::Cuda ? *selectedGpu : device_;
}

void Library::selectGpu(int index) {
  require(index >= 0, "the device number ", index, " is negative");
  if (device_.kind() == DeviceKind::Cuda)
    selectedGpu = &openDevice(concat("cuda:", index));
}

Library::Lane& Library::findOrAdd(Use use) {
  const auto found = std::ranges::find_if(lanes_, [&](const Lane& lane) {
    return lane.use == use && &lane.context.device() == &device();
  });
  Lane& lane = found != lanes_.end() ? *found : lanes_.emplace_back(device(), options_);
  lane.use = use;
  return lane;
}

Library::Lane* Library::findTaken(void* handle) {
  const auto found = std::ranges::find(lanes_, handle, &Lane::handle);
  if (found == lanes_.end())
    return nullptr;
  require(found->use == Use::Taken, "the stream was destroyed");
  return &*found;
}

void* Library::takeStream() {
  const std::scoped_lock lock(mutex_);
  Lane& lane = findOrAdd(Use::Pooled);
  lane.use = Use::Taken;
  return lane.handle();
}

void Library::returnStream(void* handle) {
  const std::scoped_lock lock(mutex_);
  Lane* lane = findTaken(handle);
  require(lane != nullptr, "the stream did not come from mgpuStreamCreate");
  lane->use = Use::Pooled;
}

std::int64_t Library::liveBytes() const {
  std::int64_t bytes = 0;
  for (const Lane& lane : lanes_)
    bytes += lane.context.stats().liveDeviceBytes;
  return bytes;
}

void Library::run(void* handle, FunctionRef<void(Context&)> work) {
  std::unique_lock shared(mutex_);
  Lane* taken = findTaken(handle);
  Lane& lane = taken ? *taken : findOrAdd(Use::Default);
  Context& context = lane.context;
  const std::int64_t elsewhere =
      std::max<std::int64_t>(0, liveBytes() - context.stats().liveDeviceBytes);
  shared.unlock();

  // The limit and the peak are those of all streams together.
  const std::scoped_lock own(lane.mutex);
  context.options().memoryLimit =
      options_.memoryLimit - std::min<std::size_t>(elsewhere, options_.memoryLimit);
  context.stats().peakDeviceBytes = 0;
  if (taken) {
    work(context);
  } else {
    // The caller may destroy its own stream at any time, so nothing that lasts is put on it.
    Stream callers(context.device(), context.device().borrowQueue(handle));
    context.stream()->waitFor(callers);
    work(context);
    callers.waitFor(*context.stream());
    if (!handle)
      context.queue().synchronize();
  }
  shared.lock();
  peakBytes_ = std::max(peakBytes_, elsewhere + context.stats().peakDeviceBytes);
}

void Library::noteKernels(const Context& context, bool running) {
  const std::scoped_lock lock(mutex_);
  for (Lane& lane : lanes_)
    if (&lane.context == &context)
      lane.runsKernels = running;
}

std::vector<std::shared_ptr<Stream>> Library::streamsWithKernels(bool all) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Stream>> streams;
  for (const Lane& lane : lanes_)
    if (all || lane.runsKernels)
      streams.push_back(lane.context.stream());
  return streams;
}

void Library::close(Stats& total) {
  const std::vector<std::shared_ptr<Stream>> streams = streamsWithKernels(true);
  for (const auto& stream : streams)
    stream->queue->synchronize();
  lanes_.clear();
  for (const auto& stream : streams)
    for (const auto counter :
         {&Stats::uploads, &Stats::uploadBytes, &Stats::downloads, &Stats::downloadBytes,
          &Stats::launches, &Stats::allocations, &Stats::liveDeviceBytes})
      total.*counter += stream->stats.*counter;
  total.peakDeviceBytes += peakBytes_;
}

void exitWithFailure(const char* call, const char* cause) {
  std::fflush(nullptr);
  std::fprintf(stderr, "spargo: %s: %s\n", call, cause);
  // Destructors must not run under other threads that are still at work.
  std::_Exit(EXIT_FAILURE);
}

void onStream(const char* call, void* stream, FunctionRef<void(Context&)> work) noexcept {
  guarded(call, [&] { Library::current().run(stream, work); });
}

}  // namespace spargo::mgpu
