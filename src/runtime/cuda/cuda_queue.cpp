#include "runtime/cuda/cuda_queue.h"

#include <atomic>
#include <utility>

#include "runtime/cuda/handles.h"
#include "runtime/cuda/mailbox.h"
#include "runtime/cuda/pinning.h"
#include "runtime/cuda/spare_blocks.h"
#include "runtime/kernels/generated.h"

namespace spargo::cuda {
namespace {

/// Below this, registering a buffer costs more than the faster copy saves (docs/transfers.md).
constexpr std::size_t kSmallestPinnedCopy = std::size_t{4} << 20;

std::unique_ptr<HostMapping> pinForCopy(const void* memory, std::size_t bytes, TransferMode mode) {
  const bool wanted = mode == TransferMode::PinnedDma ||
                      (mode != TransferMode::RegularDma && bytes >= kSmallestPinnedCopy);
  return wanted ? pin(const_cast<void*>(memory), bytes) : nullptr;
}

class CudaEvent : public Event {
public:
  explicit CudaEvent(cudaStream_t stream) : event_(createEvent()) {
    SPARGO_CUDA(cudaEventRecord, get(), stream);
  }
  void synchronize() override { SPARGO_CUDA(cudaEventSynchronize, get()); }
  cudaEvent_t get() const { return event_.get(); }

private:
  OwnedEvent event_;
};

/// The end of a copy, up to which its source stays registered.
class UploadEvent : public CudaEvent {
public:
  UploadEvent(cudaStream_t stream, std::unique_ptr<HostMapping> pinned)
      : CudaEvent(stream), pinned_(std::move(pinned)) {}
  ~UploadEvent() override { ignore(cudaEventSynchronize(get())); }

private:
  std::unique_ptr<HostMapping> pinned_;
};

class CudaQueue : public Queue {
public:
  CudaQueue(CudaDevice& device, cudaStream_t stream, OwnedStream owner)
      : device_(device), stream_(stream), owner_(std::move(owner)) {}

  ~CudaQueue() override { releaseSpares(); }

  DevicePtr allocate(std::size_t bytes) override {
    const DevicePtr spare = mayCapture() ? DevicePtr{} : spares_.take(bytes);
    return spare ? spare : allocateOn(stream(), bytes);
  }

  DevicePtr allocateForUpload(std::size_t bytes) override {
    device_.activate();
    if (!uploadStream_)
      uploadStream_ = createStream();
    return awaitingUpload_ = allocateOn(uploadStream_.get(), bytes);
  }

  void free(DevicePtr memory, std::size_t bytes) noexcept override {
    if (const DevicePtr unwanted = mayCapture() ? memory : spares_.keep(memory, bytes))
      release(unwanted);
  }

  std::unique_ptr<Event> upload(DevicePtr to, const void* from, std::size_t bytes,
                                TransferMode mode) override {
    cudaStream_t main = stream();
    cudaStream_t lane = to && std::exchange(awaitingUpload_, {}) == to ? uploadStream_.get() : main;
    auto pinned = pinForCopy(from, bytes, mode);
    SPARGO_CUDA(cudaMemcpyAsync, address<void>(to), from, bytes, cudaMemcpyDefault, lane);
    // Even a copy that we did not pin may be under way: the caller's memory can be pinned already.
    auto done = std::make_unique<UploadEvent>(lane, std::move(pinned));
    if (lane != main)
      wait(*done);
    return done;
  }

  void download(void* to, DevicePtr from, std::size_t bytes, TransferMode mode) override {
    if (bytes > 0 && bytes <= kLargestMail) {
      device_.activate();
      return fetchByMail(device_, launcher_, stream_, to, from, bytes);
    }
    cudaStream_t lane = stream();
    const auto pinned = pinForCopy(to, bytes, mode);
    SPARGO_CUDA(cudaMemcpyAsync, to, address<void>(from), bytes, cudaMemcpyDefault, lane);
    SPARGO_CUDA(cudaStreamSynchronize, lane);
  }

  void copy(DevicePtr to, DevicePtr from, std::size_t bytes) override {
    SPARGO_CUDA(cudaMemcpyAsync, address<void>(to), address<void>(from), bytes, cudaMemcpyDefault,
                stream());
  }

  void setBytes(DevicePtr to, std::uint8_t value, std::size_t bytes) override {
    if (bytes > 0)
      SPARGO_CUDA(cudaMemsetAsync, address<void>(to), value, bytes, stream());
  }

  std::unique_ptr<Event> record() override { return std::make_unique<CudaEvent>(stream()); }

  void wait(Event& event) override {
    SPARGO_CUDA(cudaStreamWaitEvent, stream(), static_cast<CudaEvent&>(event).get(), 0);
  }

  void synchronize() override { SPARGO_CUDA(cudaStreamSynchronize, stream()); }

  void* nativeHandle() const override {
    launcher_.flush();
    return stream_;
  }

  Launcher& launcher() { return launcher_; }
  void beginProgram() {
    if (!mayCapture())
      launcher_.beginProgram();
  }

  void detach() noexcept override {
    if (owner_)
      return;
    ignore(cudaStreamSynchronize(stream_));
    stream_ = cudaStreamLegacy;
  }

  void moveTo(cudaStream_t next) {
    if (next == stream_)
      return;
    // An event cannot cross the edge of a graph.
    if (cudaStream_t last = stream(); isCapturing(next) == isCapturing(last))
      SPARGO_CUDA(cudaStreamWaitEvent, next, CudaEvent(last).get(), 0);
    stream_ = next;
  }

private:
  /// A caller's stream, unless it is the default one, may be recording a graph, whose memory the
  /// driver has to know.
  bool mayCapture() const { return !owner_ && stream_ != nullptr; }

  cudaStream_t stream() {
    device_.activate();
    launcher_.flush();
    return stream_;
  }

  void release(DevicePtr memory) noexcept {
    ignore(cudaSetDevice(device_.index()));
    try {
      launcher_.flush();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // Kernels that ran before fail only with the device, which the next checked call reports.
    }
    ignore(cudaFreeAsync(address<void>(memory), stream_));
  }

  void releaseSpares() noexcept {
    while (const DevicePtr spare = spares_.takeOldest())
      release(spare);
  }

  DevicePtr allocateOn(cudaStream_t lane, std::size_t bytes) {
    if (bytes > device_.properties().totalGlobalMem)
      return {};
    void* memory = nullptr;
    cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, device_.pool(), lane);
    if (status == cudaErrorMemoryAllocation) {
      // Blocks whose release is still queued, or that are scattered over the pool, may make room.
      ignore(status);
      releaseSpares();
      synchronize();
      SPARGO_CUDA(cudaMemPoolTrimTo, device_.pool(), 0);
      status = cudaMallocFromPoolAsync(&memory, bytes, device_.pool(), lane);
    }
    if (status == cudaErrorMemoryAllocation) {
      ignore(status);
      return {};
    }
    check(status, "cudaMallocFromPoolAsync");
    return {reinterpret_cast<std::uintptr_t>(memory)};
  }

  CudaDevice& device_;
  std::atomic<cudaStream_t> stream_;
  OwnedStream owner_;         ///< Null when the stream is the caller's.
  OwnedStream uploadStream_;  ///< Lets uploads into new memory overlap the kernels before them.
  DevicePtr awaitingUpload_;  ///< Allocated on uploadStream_ and not yet filled.
  mutable Launcher launcher_{stream_, device_.kernels<GeneratedKernels>().residentThreads()};
  SpareBlocks spares_{device_.spareBytes()};
};

}  // namespace

bool isCapturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  const cudaError_t asked = cudaStreamIsCapturing(stream, &status);
  // The default stream answers so during another's capture, and cannot record a graph itself.
  if (asked == cudaErrorStreamCaptureImplicit) {
    ignore(asked);
    return false;
  }
  check(asked, "cudaStreamIsCapturing");
  return status != cudaStreamCaptureStatusNone;
}

std::unique_ptr<Queue> createOwnQueue(CudaDevice& device) {
  device.activate();
  OwnedStream owner = createStream();
  cudaStream_t stream = owner.get();
  return std::make_unique<CudaQueue>(device, stream, std::move(owner));
}

std::unique_ptr<Queue> createQueueOver(CudaDevice& device, cudaStream_t stream) {
  return std::make_unique<CudaQueue>(device, stream, nullptr);
}

void moveQueue(Queue& queue, cudaStream_t stream) { static_cast<CudaQueue&>(queue).moveTo(stream); }

Launcher& launcherOf(Queue& queue) { return static_cast<CudaQueue&>(queue).launcher(); }

void beginProgramOn(Queue& queue) { static_cast<CudaQueue&>(queue).beginProgram(); }

}  // namespace spargo::cuda
