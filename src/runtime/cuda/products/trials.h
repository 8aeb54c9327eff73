// Times the candidates for one product on the device.
#pragma once

#include <limits>
#include <memory>

#include "runtime/cuda/handles.h"
#include "runtime/cuda/products/planning.h"
#include "runtime/kernels/trial_log.h"
#include "support/function_ref.h"

namespace spargo::cuda {

/// Waits for the device, so it is not for a stream that records a graph.
class Trials {
public:
  /// `width` is the number of multiplications for each entry.
  Trials(Context& context, const CsrOperand& matrix, std::int64_t width);

  /// Calls `propose()`, which builds a candidate and asks whether it `wins`. One for which there is
  /// no memory is left out.
  template <typename Propose>
  void consider(KernelName name, const Propose& propose) {
    name_ = name;
    if (!log_ || log_->onlyCandidate.empty() || log_->onlyCandidate == name)
      ifMemoryAllows(propose);
  }

  /// Whether `run` is clearly faster than all before it.
  bool wins(FunctionRef<void()> run);

  /// The same for cuSPARSE, where `run` says whether it took the product. False if the user's
  /// options rule it out, or it is missing.
  bool vendorWins(FunctionRef<bool()> run);

  /// Of the latest candidate that ran; far too long before the first.
  double latestMicroseconds() const { return latest_; }

private:
  bool winsOnceWarm(FunctionRef<void()> run);

  Context& context_;
  std::shared_ptr<TrialLog> log_;
  int repeats_;
  OwnedEvent start_, stop_;
  KernelName name_;
  double shortest_ = std::numeric_limits<float>::max(), latest_ = shortest_;
};

/// Where trials leave their results. A product that reads its
/// output must find it unchanged, so its trials get memory of their own, on first use.
class TrialOutput {
public:
  TrialOutput(DevicePtr output, std::size_t bytes, bool isRead)
      : output_(isRead ? DevicePtr{} : output), bytes_(bytes) {}

  DevicePtr get(Context& context);

private:
  DevicePtr output_;
  std::size_t bytes_;
  DeviceMemory own_;
};

}  // namespace spargo::cuda
