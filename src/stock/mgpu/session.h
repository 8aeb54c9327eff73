// How a program that embeds libspargo_cuda_runtime steers it. Link the CMake target
// spargo_cuda_runtime, and the JIT finds the mgpu* functions among the process's symbols.
#pragma once

#include "runtime/core/context.h"

namespace spargo::mgpu {

/// While this lives, mgpu* calls use the context's device and options in place of SPARGO_DEVICE.
/// Its end waits for their work and adds their counts to the context's stats, where device memory
/// that the program never freed shows as liveDeviceBytes. One session at a time.
class __attribute__((visibility("default"))) Session {
public:
  explicit Session(Context& context);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

private:
  Context& context_;
};

}  // namespace spargo::mgpu
