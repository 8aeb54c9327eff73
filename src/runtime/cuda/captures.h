// The graphs that a caller captures from a queue's work.
#pragma once

#include <map>
#include <memory>

#include "runtime/core/capture.h"
#include "runtime/cuda/handles.h"

namespace spargo::cuda {

/// Whether the stream records a graph.
bool isCapturing(cudaStream_t stream);

/// Whether the default stream is out of use, as it is while a blocking stream captures.
bool isDefaultStreamBarred();

class Captures {
public:
  /// Null unless the stream is capturing. Its work then follows what the queue gave that graph.
  std::shared_ptr<Capture> join(cudaStream_t stream);
  /// Comes after a join that gave a capture, with the same stream.
  void part(cudaStream_t stream) noexcept;

private:
  struct Graph {
    std::weak_ptr<Capture> capture;
    OwnedEvent lastWork = createEvent();
    cudaStream_t lastStream = nullptr;
  };

  std::map<unsigned long long, Graph> graphsById_;
  Graph* joined_ = nullptr;
};

}  // namespace spargo::cuda
