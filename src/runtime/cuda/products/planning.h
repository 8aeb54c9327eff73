// When a pattern gets a plan.
#pragma once

#include <cstdint>

#include "runtime/cuda/products/rules.h"
#include "runtime/kernels/if_memory_allows.h"
#include "runtime/kernels/products.h"

namespace spargo::cuda {

/// Planning waits for the device, which a stream that records a graph cannot do.
bool isCapturing(Context& context);

/// Lets a pattern be planned once: when it keeps coming back, or is known to.
class PlanTrigger {
public:
  /// Counts a use, and runs `plan()` if this is the one.
  template <typename Plan>
  void onUse(Context& context, const ProductSpec& spec, const Plan& plan) {
    // Planning costs tens of products, and two layers over a sampled graph use it just twice.
    constexpr int kUnplannedUses = 2;
    const bool cameBack = uses_++ >= kUnplannedUses || spec.repeated;
    // Planned kernels add in another order than a first call does.
    if (planned_ || !cameBack || context.options().deterministic || isCapturing(context))
      return;
    planned_ = true;
    ifMemoryAllows(plan);
  }

private:
  std::int64_t uses_ = 0;
  bool planned_ = false;
};

/// Device memory for `count` items, all of whose bytes are `byte`.
DeviceMemory allocateFilled(Context& context, std::int64_t count, std::size_t itemBytes,
                            std::uint8_t byte);

}  // namespace spargo::cuda
