#include "runtime/cuda/captures.h"

#include <tuple>
#include <utility>

namespace spargo::cuda {
namespace {

/// The driver calls this once the graph, its copies and their launches have all gone.
void CUDART_CB retire(void* share) {
  const std::unique_ptr<std::shared_ptr<Capture>> owned(
      static_cast<std::shared_ptr<Capture>*>(share));
  Capture::retire(std::move(*owned));
}

std::shared_ptr<Capture> createFor(cudaGraph_t graph) {
  auto capture = std::make_shared<Capture>();
  auto share = std::make_unique<std::shared_ptr<Capture>>(capture);
  cudaUserObject_t object = nullptr;
  SPARGO_CUDA(cudaUserObjectCreate, &object, share.get(), retire, 1,
              cudaUserObjectNoDestructorSync);
  std::ignore = share.release();
  const cudaError_t status = cudaGraphRetainUserObject(graph, object, 1, 0);
  ignore(cudaUserObjectRelease(object, 1));
  check(status, "cudaGraphRetainUserObject");
  return capture;
}

}  // namespace

bool isCapturing(cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamLegacy)
    return false;
  cudaStreamCaptureStatus status{};
  SPARGO_CUDA(cudaStreamIsCapturing, stream, &status);
  return status != cudaStreamCaptureStatusNone;
}

bool isDefaultStreamBarred() {
  cudaStreamCaptureStatus status{};
  const cudaError_t asked = cudaStreamIsCapturing(cudaStreamLegacy, &status);
  ignore(asked);
  return asked == cudaErrorStreamCaptureImplicit;
}

std::shared_ptr<Capture> Captures::join(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  unsigned long long id = 0;
  cudaGraph_t recorded = nullptr;
  SPARGO_CUDA(cudaStreamGetCaptureInfo, stream, &status, &id, &recorded);
  if (status == cudaStreamCaptureStatusNone)
    return nullptr;
  if (status == cudaStreamCaptureStatusInvalidated)
    failWith(cudaErrorStreamCaptureInvalidated, "capturing a CUDA graph");

  std::erase_if(graphsById_, [](const auto& known) { return known.second.capture.expired(); });
  Graph& graph = graphsById_[id];
  std::shared_ptr<Capture> capture = graph.capture.lock();
  if (!capture)
    graph.capture = capture = createFor(recorded);
  if (graph.lastStream != nullptr && graph.lastStream != stream)
    SPARGO_CUDA(cudaStreamWaitEvent, stream, graph.lastWork.get(), 0);
  joined_ = &graph;
  return capture;
}

void Captures::part(cudaStream_t stream) noexcept {
  ignore(cudaEventRecord(joined_->lastWork.get(), stream));
  std::exchange(joined_, nullptr)->lastStream = stream;
}

}  // namespace spargo::cuda
