#pragma once

#include <memory>

#include "runtime/cuda/dense/cusparselt/plan.h"

namespace spargo::cuda {

/// The plan for the product's shape, kept with the context. A shape that comes back, or is said to
/// be `repeated`, has its algorithm searched, once.
std::shared_ptr<LtPlan> planFor(Context& context, const LtHandle& handle, const LtProduct& product,
                                bool repeated);

}  // namespace spargo::cuda
