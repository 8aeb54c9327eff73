#include "runtime/cuda/cuda_queue.h"

#include <utility>

#include "runtime/cuda/mailbox.h"
#include "runtime/cuda/pinning.h"
#include "runtime/cuda/spare_blocks.h"
#include "runtime/cuda/stream_order.h"

namespace spargo::cuda {
namespace {

using Lane = StreamOrder::Lane;

/// Below this, registering a buffer costs more than the faster copy saves (docs/transfers.md).
constexpr std::size_t kSmallestPinnedCopy = std::size_t{4} << 20;

bool wantsPinning(std::size_t bytes, TransferMode mode) {
  return mode == TransferMode::PinnedDma ||
         (mode != TransferMode::RegularDma && bytes >= kSmallestPinnedCopy);
}

class CudaEvent : public Event {
public:
  CudaEvent(CudaDevice& device, cudaStream_t stream) : device_(device), event_(createEvent()) {
    SPARGO_CUDA(cudaEventRecord, get(), stream);
  }
  ~CudaEvent() override { device_.tryActivate(); }

  void synchronize() override {
    device_.activate();
    SPARGO_CUDA(cudaEventSynchronize, get());
  }
  cudaEvent_t get() const { return event_.get(); }

protected:
  CudaDevice& device_;

private:
  OwnedEvent event_;
};

/// The end of a copy, up to which its source stays registered.
class UploadEvent : public CudaEvent {
public:
  UploadEvent(CudaDevice& device, cudaStream_t stream, std::shared_ptr<void> pinned)
      : CudaEvent(device, stream), pinned_(std::move(pinned)) {}
  ~UploadEvent() override {
    if (device_.tryActivate())
      ignore(cudaEventSynchronize(get()));
  }

private:
  std::shared_ptr<void> pinned_;
};

class CudaQueue : public Queue {
public:
  CudaQueue(CudaDevice& device, cudaStream_t stream, OwnedStream owner)
      : device_(device), order_(stream, std::move(owner)) {}

  ~CudaQueue() override {
    if (device_.tryActivate())
      releaseSpares();
  }

  DevicePtr allocate(std::size_t bytes) override {
    if (pool_.isQuarantineFull())
      endQuarantine();
    if (const DevicePtr held = recorder_.reuse(bytes))
      return held;
    const DevicePtr spare = spares_.take(bytes);
    return spare ? spare : allocateOn(notedLane().stream, bytes);
  }

  DevicePtr allocateForUpload(std::size_t bytes) override {
    device_.activate();
    if (!uploadStream_)
      uploadStream_ = createStream();
    return awaitingUpload_ = allocateOn(uploadStream_.get(), bytes);
  }

  void free(DevicePtr memory, std::size_t bytes) noexcept override {
    if (recorder_.hold({memory, bytes}))
      return;
    if (const Block unwanted = spares_.keep({memory, bytes}); unwanted.memory)
      release(unwanted);
  }

  void freeExposed(DevicePtr memory, std::size_t bytes) noexcept override {
    recorder_.spoil();
    pool_.quarantine({memory, bytes});
  }

  void releaseIdleMemory() override {
    for (const Block& block : recorder_.end().held)
      release(block);
    releaseSpares();
    synchronize();
    pool_.trim();
  }

  std::unique_ptr<Event> upload(DevicePtr to, const void* from, std::size_t bytes,
                                TransferMode mode) override {
    if (Capture::recording(*this))
      Capture::refuse("it copies from the host");
    const Lane main = lane();
    const bool isApart = to && std::exchange(awaitingUpload_, {}) == to;
    cudaStream_t stream = isApart ? uploadStream_.get() : main.stream;
    auto pinned = holdForCopy(device_, from, bytes, wantsPinning(bytes, mode));
    copyToDevice(to, from, bytes, stream);
    // Even a copy that we did not pin may be under way: the caller's memory can be pinned already.
    auto done = std::make_unique<UploadEvent>(device_, stream, std::move(pinned));
    if (isApart)
      wait(*done);
    return done;
  }

  void download(void* to, DevicePtr from, std::size_t bytes, TransferMode mode) override {
    if (Capture::recording(*this))
      Capture::refuse("the host needs a result, such as a count of entries");
    const Lane main = lane();
    if (bytes > 0 && bytes <= kLargestMail)
      return fetchByMail(device_, main.stream, to, from, bytes);
    const auto pinned = holdForCopy(device_, to, bytes, wantsPinning(bytes, mode));
    copyToHost(to, from, bytes, main.stream);
    SPARGO_CUDA(cudaStreamSynchronize, main.stream);
  }

  void copy(DevicePtr to, DevicePtr from, std::size_t bytes) override {
    runAndNote([=](cudaStream_t stream) {
      SPARGO_CUDA(cudaMemcpyAsync, address<void>(to), address<void>(from), bytes, cudaMemcpyDefault,
                  stream);
    });
  }

  void setBytes(DevicePtr to, std::uint8_t value, std::size_t bytes) override {
    if (bytes > 0)
      runAndNote([=](cudaStream_t stream) {
        SPARGO_CUDA(cudaMemsetAsync, address<void>(to), value, bytes, stream);
      });
  }

  void launch(const KernelCall& call) {
    call.shape.launchOn(notedLane().stream, call.arguments);
    if (recorder_.isRecording())
      recorder_.note(call);
  }

  std::unique_ptr<Event> record() override {
    return std::make_unique<CudaEvent>(device_, lane().stream);
  }

  void wait(Event& event) override {
    SPARGO_CUDA(cudaStreamWaitEvent, lane().stream, static_cast<CudaEvent&>(event).get(), 0);
  }

  void synchronize() override {
    const OutsideCapture outside;
    const Lane main = lane();
    endQuarantine();
    SPARGO_CUDA(cudaStreamSynchronize, main.stream);
  }

  void* nativeHandle() override { return lane().stream; }

  std::shared_ptr<Capture> enter() override { return order_.enter(); }

  void leave() noexcept override {
    device_.tryActivate();
    order_.leave();
  }

  void detach() noexcept override {
    orIgnoreFailure([&] { order_.detach(); });
  }

  StreamOrder& order() { return order_; }
  TripRecorder& recorder() { return recorder_; }

private:
  /// For work that the trip of a loop may hold, if the recorder is told of it.
  Lane notedLane() {
    device_.activate();
    return order_.take();
  }

  Lane lane() {
    recorder_.spoil();
    return notedLane();
  }

  template <typename Work>
  void runAndNote(const Work& work) {
    work(notedLane().stream);
    if (recorder_.isRecording())
      recorder_.note(work);
  }

  /// Only in a call whose stream is known not to be capturing.
  void endQuarantine() {
    if (!order_.isVisited() || Capture::underWay())
      return;
    device_.activate();
    pool_.endQuarantine();
  }

  /// For clean-up, which fails only with the device. The next checked call reports that.
  void orIgnoreFailure(const auto& work) noexcept {
    try {
      if (device_.tryActivate())
        work();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
  }

  void release(Block block) noexcept {
    orIgnoreFailure([&] {
      const OutsideCapture outside;
      const Lane main = order_.take();
      // The pool shrinks only at a wait, which may never come once the user has dropped a tensor.
      const bool waits = block.bytes >= Pool::kStepBytes && Visit::current() != nullptr &&
                         !order_.isVisited() && isIdle(main.stream);
      pool_.free(block, main.stream);
      if (waits)
        SPARGO_CUDA(cudaStreamSynchronize, main.stream);
    });
  }

  static bool isIdle(cudaStream_t stream) {
    const cudaError_t status = cudaStreamQuery(stream);
    ignore(status);
    return status == cudaSuccess;
  }

  void releaseSpares() noexcept {
    for (Block spare = spares_.takeOldest(); spare.memory; spare = spares_.takeOldest())
      release(spare);
  }

  DevicePtr allocateOn(cudaStream_t stream, std::size_t bytes) {
    if (const DevicePtr memory = pool_.allocate(bytes, stream))
      return memory;
    // Blocks whose release is still queued, or that are scattered over the pool, may make room.
    releaseIdleMemory();
    return pool_.allocate(bytes, stream);
  }

  CudaDevice& device_;
  Pool& pool_ = device_.pool();
  StreamOrder order_;
  TripRecorder recorder_;
  OwnedStream uploadStream_;  ///< Lets uploads into new memory overlap the kernels before them.
  DevicePtr awaitingUpload_;  ///< Allocated on uploadStream_ and not yet filled.
  SpareBlocks spares_{pool_.spareBytes()};
};

StreamOrder& orderOf(Queue& queue) { return static_cast<CudaQueue&>(queue).order(); }

}  // namespace

std::unique_ptr<Queue> createOwnQueue(CudaDevice& device) {
  device.activate();
  OwnedStream owner = createStream();
  cudaStream_t stream = owner.get();
  return std::make_unique<CudaQueue>(device, stream, std::move(owner));
}

std::unique_ptr<Queue> createQueueOver(CudaDevice& device, cudaStream_t stream) {
  return std::make_unique<CudaQueue>(device, stream, nullptr);
}

void moveQueue(Queue& queue, cudaStream_t stream) { orderOf(queue).moveTo(stream); }

void launchOn(Queue& queue, const KernelCall& call) { static_cast<CudaQueue&>(queue).launch(call); }

TripRecorder& recorderOf(Queue& queue) { return static_cast<CudaQueue&>(queue).recorder(); }

}  // namespace spargo::cuda
