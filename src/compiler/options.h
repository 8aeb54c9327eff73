#pragma once

#include <string>
#include <vector>

namespace spargo::compiler {

struct PipelineOptions {
  /// The function to compile. If empty, every public function is.
  std::string entry;
  /// Whether products go to the runtime's kernels. Otherwise they are ops like any other.
  bool recogniseProducts = true;
  /// Whether other linalg ops become parallel kernels. Otherwise they run serially on the host.
  bool generateKernels = true;
  /// Which forms of generated kernels to make: for `cpu` and `checked`, and for `cuda`.
  bool forHost = true, forGpu = true;
  /// Whether the compiler chooses how the parameters are split among ranks.
  bool distributed = false;
  /// Otherwise, the split dimension of each parameter, or -1. Empty if none has one.
  std::vector<int> splits;
  /// The spargo::TransferMode for callers that choose none.
  int transfer = 0;
  /// What the kernels of a hand-written gpu.launch are compiled for. Without `forGpu`, the host.
  std::string gpuChip = "sm_80";
};

}  // namespace spargo::compiler
