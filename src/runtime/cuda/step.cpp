#include "runtime/cuda/step.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "runtime/cuda/driver.h"

namespace spargo::cuda {

bool Step::hasKernelsOf(const Step& other) const {
  return std::ranges::equal(calls_, other.calls_, [](const Call& first, const Call& second) {
    return first.shape.function == second.shape.function;
  });
}

std::string Step::key() const {
  std::string key(bytes_.begin(), bytes_.end());
  for (const Call& call : calls_) {
    const auto& [function, grid, block, sharedBytes, overlaps] = call.shape;
    const std::array<std::uint64_t, 8> words = {std::bit_cast<std::uintptr_t>(function),
                                                grid.x,
                                                grid.y,
                                                grid.z,
                                                block.x,
                                                block.y,
                                                block.z,
                                                sharedBytes};
    key.append(reinterpret_cast<const char*>(words.data()), sizeof words);
  }
  return key;
}

void Step::add(const KernelCall& call) {
  const std::size_t first = offsets_.size();
  for (std::size_t i = 0; i < call.sizes.size(); ++i) {
    const auto* argument = static_cast<const char*>(call.arguments[i]);
    offsets_.push_back(bytes_.size());
    bytes_.insert(bytes_.end(), argument, argument + call.sizes[i]);
  }
  addresses_.resize(offsets_.size());
  calls_.push_back({call.shape, first, offsets_.size()});
}

void Step::clear() {
  calls_.clear();
  offsets_.clear();
  bytes_.clear();
}

void Step::launchOn(cudaStream_t stream, std::size_t call) {
  for (std::size_t i = calls_[call].firstArgument; i < calls_[call].endArgument; ++i)
    addresses_[i] = &bytes_[offsets_[i]];
  calls_[call].shape.launchOn(stream, &addresses_[calls_[call].firstArgument]);
}

OwnedGraph Step::makeGraph() {
  // On a stream of its own, as the default stream cannot record.
  const OwnedStream recorder = createStream();
  cudaGraph_t recorded = nullptr;
  Owned<cudaGraph_t, cudaGraphDestroy> graph;
  const std::scoped_lock lock(ownCaptureMutex());
  SPARGO_CUDA(cudaStreamBeginCapture, recorder.get(), cudaStreamCaptureModeRelaxed);
  try {
    for (std::size_t call = 0; call < size(); ++call)
      launchOn(recorder.get(), call);
  } catch (...) {
    ignore(cudaStreamEndCapture(recorder.get(), &recorded));
    graph.reset(recorded);
    throw;
  }
  SPARGO_CUDA(cudaStreamEndCapture, recorder.get(), &recorded);
  graph.reset(recorded);
  cudaGraphExec_t executable = nullptr;
  SPARGO_CUDA(cudaGraphInstantiate, &executable, recorded, 0);
  return OwnedGraph(executable);
}

}  // namespace spargo::cuda
