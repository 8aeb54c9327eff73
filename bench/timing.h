// Times on the device's own clock: events on a GPU, and the host's clock elsewhere.
#pragma once

#include "runtime/core/context.h"
#include "support/function_ref.h"

namespace spargo::bench {

/// One call, from an idle device until its work is done.
double onceMicroseconds(Context& context, FunctionRef<void()> work);

/// The median time of a call, after a warm-up. Short calls are timed in batches, back to back, so
/// their time is that of the device or of the host's launch, whichever is longer.
double medianMicroseconds(Context& context, FunctionRef<void()> work, int samples = 9);

/// While this lives, a GPU's pool keeps all that is freed, so that no time includes mapping memory.
class WarmPool {
public:
  explicit WarmPool(Context& context) : context_(context) { keepAllIdle(true); }
  WarmPool(const WarmPool&) = delete;
  WarmPool& operator=(const WarmPool&) = delete;
  ~WarmPool() { keepAllIdle(false); }

private:
  void keepAllIdle(bool keeps);

  [[maybe_unused]] Context& context_;
};

}  // namespace spargo::bench
