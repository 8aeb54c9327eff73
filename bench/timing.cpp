#include "bench/timing.h"

#include <algorithm>
#include <chrono>
#include <vector>

#include "support/parallel.h"

#ifdef SPARGO_HAVE_CUDA
#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/handles.h"
#include "runtime/cuda/pool.h"
#endif

namespace spargo::bench {

double onceMicroseconds(Context& context, FunctionRef<void()> work) {
  context.queue().synchronize();
#ifdef SPARGO_HAVE_CUDA
  if (context.device().kind() == DeviceKind::Cuda) {
    restThreads();
    cudaStream_t stream = cuda::streamOf(context);
    const cuda::OwnedEvent start = cuda::createEvent(cudaEventDefault);
    const cuda::OwnedEvent stop = cuda::createEvent(cudaEventDefault);
    SPARGO_CUDA(cudaEventRecord, start.get(), stream);
    work();
    SPARGO_CUDA(cudaEventRecord, stop.get(), stream);
    SPARGO_CUDA(cudaEventSynchronize, stop.get());
    float milliseconds = 0;
    SPARGO_CUDA(cudaEventElapsedTime, &milliseconds, start.get(), stop.get());
    return 1e3 * milliseconds;
  }
#endif
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  return time.count();
}

double medianMicroseconds(Context& context, FunctionRef<void()> work, int samples) {
  constexpr double kBatchMicroseconds = 1000;
  constexpr double kLargestBatch = 100;
  constexpr double kLongMicroseconds = 50'000;
  work();
  const double once = onceMicroseconds(context, work);
  const auto batch = static_cast<int>(std::clamp(kBatchMicroseconds / once, 1.0, kLargestBatch));
  const auto runBatch = [&] {
    for (int call = 0; call < batch; ++call)
      work();
  };
  std::vector<double> times(once > kLongMicroseconds ? std::min(samples, 3) : samples);
  for (double& time : times)
    time = onceMicroseconds(context, runBatch) / batch;
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void WarmPool::keepAllIdle([[maybe_unused]] bool keeps) {
#ifdef SPARGO_HAVE_CUDA
  if (context_.device().kind() == DeviceKind::Cuda)
    cuda::deviceOf(context_).pool().keepAllIdle(keeps);
#endif
}

}  // namespace spargo::bench
