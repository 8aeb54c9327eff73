// Loops that a device runs by itself. kernel_ops.td says what `spargo.repeat` promises.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"

namespace spargo {

/// Where a loop stands between two trips.
struct LoopState {
  struct Carried {
    const Tensor* tensor;  ///< Dense.
    bool isSole;           ///< Nothing outside the state holds its values.
  };
  std::vector<Carried> carried;
  Buffer* going = nullptr;  ///< One byte. Without it, `left` counts.
  std::int64_t left = 0;
};

/// Only a GPU has these, as only there a launch can take longer than its kernel.
class LoopKernels {
public:
  virtual ~LoopKernels() = default;

  /// Returns how many of the `left` trips it has made.
  virtual std::int64_t repeat(Context& context, const LoopState& state) = 0;
  /// Forgets the loop that is under way. Each program starts and ends with this.
  virtual void leaveLoop(Context& context) noexcept = 0;
};

}  // namespace spargo
