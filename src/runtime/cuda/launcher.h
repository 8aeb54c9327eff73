// Launches a queue's kernels. In a program's loop over small data, where launches take longer than
// kernels, it finds the step that repeats, and launches that as one CUDA graph.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>

#include "runtime/cuda/step.h"

namespace spargo::cuda {

/// Safe across threads. The device must be active.
class Launcher {
public:
  Launcher(const std::atomic<cudaStream_t>& stream, std::int64_t residentThreads)
      : stream_(stream), residentThreads_(residentThreads) {}

  /// Calls are held back only between these two, where nobody else uses the stream.
  void beginProgram();
  void endProgram();

  void launch(const KernelCall& call);
  /// The host is about to wait for the last call, which ends a step.
  void endStep();
  /// Launches all that was held back. It must come before any other use of the stream.
  void flush();

  std::int64_t graphLaunches() const { return graphLaunches_; }

private:
  bool isShort(const KernelCall& call) const;
  void launchHeld();
  void closeStep();
  void interrupt();
  /// Null until the same step has come with the same arguments before.
  cudaGraphExec_t graphOfStep();

  const std::atomic<cudaStream_t>& stream_;
  const std::int64_t residentThreads_;
  std::mutex mutex_;
  bool inProgram_ = false;
  Step step_, previous_;
  std::size_t launched_ = 0;  ///< The step's other calls are held back.
  int repeats_ = 0;           ///< Of the previous step's kernels, in a row.
  int misses_ = 0;            ///< Held steps in a row that had no graph.
  std::unordered_map<std::string, OwnedGraph> graphs_;
  std::atomic<std::int64_t> graphLaunches_ = 0;
};

}  // namespace spargo::cuda
