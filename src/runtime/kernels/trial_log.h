#pragma once

#include <utility>
#include <vector>

#include "runtime/kernels/product_spec.h"

namespace spargo {

/// A test or the benchmark puts this among a pattern's plans, to see what the planner tries.
struct TrialLog {
  /// If set, the planner takes this candidate where it is proposed, and tries no other.
  KernelName onlyCandidate;
  std::vector<std::pair<KernelName, double>> microseconds;
};

}  // namespace spargo
