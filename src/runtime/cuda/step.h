// A run of kernel calls, with copies of their arguments.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "runtime/cuda/handles.h"
#include "runtime/cuda/kernel_call.h"

namespace spargo::cuda {

using OwnedGraph = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

class Step {
public:
  std::size_t size() const { return calls_.size(); }
  const void* function(std::size_t call) const { return calls_[call].shape.function; }
  bool hasKernelsOf(const Step& other) const;
  /// Equal for steps that do just the same.
  std::string key() const;

  void add(const KernelCall& call);
  void clear();

  void launchOn(cudaStream_t stream, std::size_t call);
  OwnedGraph makeGraph();

private:
  struct Call {
    KernelShape shape;
    std::size_t firstArgument, endArgument;
  };

  std::vector<Call> calls_;
  std::vector<std::size_t> offsets_;  ///< Of each argument in `bytes_`.
  std::vector<char> bytes_;
  std::vector<void*> addresses_;  ///< As long as `offsets_`, so that launching needs no memory.
};

}  // namespace spargo::cuda
