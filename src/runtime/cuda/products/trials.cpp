#include "runtime/cuda/products/trials.h"

#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/products/vendor_call.h"

namespace spargo::cuda {

Trials::Trials(Context& context, const CsrOperand& matrix, std::int64_t width)
    : context_(context), log_(matrix.plans->find<TrialLog>()) {
  // A product of a few microseconds is hardly longer than the events' own delay.
  constexpr double kShortProduct = 1 << 23;
  repeats_ = static_cast<double>(matrix.entries) * width < kShortProduct ? 2 : 1;
  streamOf(context);
  start_ = createEvent(cudaEventDefault);
  stop_ = createEvent(cudaEventDefault);
}

bool Trials::wins(FunctionRef<void()> run) {
  // The first run loads the code, fills the caches, and keeps the device busy until the next.
  run();
  return winsOnceWarm(run);
}

bool Trials::winsOnceWarm(FunctionRef<void()> run) {
  SPARGO_CUDA(cudaEventRecord, start_.get(), streamOf(context_));
  for (int repeat = 0; repeat < repeats_; ++repeat)
    run();
  SPARGO_CUDA(cudaEventRecord, stop_.get(), streamOf(context_));
  SPARGO_CUDA(cudaEventSynchronize, stop_.get());
  float milliseconds = 0;
  SPARGO_CUDA(cudaEventElapsedTime, &milliseconds, start_.get(), stop_.get());
  const double microseconds = latest_ = 1e3 * milliseconds / repeats_;
  if (log_)
    log_->microseconds.emplace_back(name_, microseconds);
  // Within the noise, the earlier candidate is the simpler.
  constexpr double kClearGain = 1.02;
  if (microseconds * kClearGain >= shortest_)
    return false;
  shortest_ = microseconds;
  return true;
}

bool Trials::vendorWins(FunctionRef<bool()> run) {
  bool won = false;
  consider(kVendorKernel, [&] { won = run() && winsOnceWarm([&] { run(); }); });
  return won;
}

DevicePtr TrialOutput::get(Context& context) {
  if (!output_) {
    own_ = context.allocate(bytes_);
    output_ = own_.get();
  }
  return output_;
}

}  // namespace spargo::cuda
