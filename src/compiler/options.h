#pragma once

#include <string>

namespace spargo::compiler {

struct PipelineOptions {
  /// The function to compile. If empty, every public function is.
  std::string entry;
  /// Whether products go to the runtime's kernels. Otherwise they are ops like any other.
  bool recogniseProducts = true;
  /// Whether other linalg ops become parallel kernels. Otherwise they run serially on the host.
  bool generateKernels = true;
  /// The spargo::TransferMode for callers that choose none.
  int transfer = 0;
  /// What the kernels of a hand-written gpu.launch are compiled for.
  std::string gpuChip = "sm_80";
  /// Whether those kernels are compiled for the host instead, for a device that is no GPU.
  bool launchOnHost = false;
};

}  // namespace spargo::compiler
