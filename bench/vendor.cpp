#include "bench/vendor.h"

#include <iostream>

#include "bench/timing.h"

namespace spargo::bench {

std::optional<Side> timeFastest(Context& context, std::span<const VendorAlgorithm> algorithms) {
  const VendorAlgorithm* fastest = nullptr;
  double shortest = 0;
  std::string refusal;
  for (const VendorAlgorithm& algorithm : algorithms) {
    try {
      const VendorAlgorithm::Call call = algorithm.prepare();
      call();
      // A first look spares many runs of an algorithm that is far behind.
      constexpr double kHopelessFactor = 2, kLaunchMicroseconds = 100;
      if (fastest != nullptr &&
          onceMicroseconds(context, call) > kHopelessFactor * shortest + kLaunchMicroseconds)
        continue;
      const double time = medianMicroseconds(context, call);
      if (fastest == nullptr || time < shortest) {
        fastest = &algorithm;
        shortest = time;
      }
    } catch (const Error& error) {
      refusal = error.what();
    }
  }
  if (fastest == nullptr) {
    if (!refusal.empty())
      std::cerr << "spargo: the vendor has no result for a case: " << refusal << "\n";
    return std::nullopt;
  }
  VendorAlgorithm::Call call;
  const double firstCall = onceMicroseconds(context, [&] {
    call = fastest->prepare();
    call();
  });
  return Side{.kernel = fastest->name, .time = shortest, .firstCall = firstCall};
}

#ifndef SPARGO_HAVE_CUDA
std::vector<VendorAlgorithm> cusparseSpmv(Context&, const CsrOperand&, bool, DevicePtr, DevicePtr) {
  return {};
}

std::vector<VendorAlgorithm> cusparseSpmm(Context&, const CsrOperand&, const DenseOperand&,
                                          const DenseOperand&) {
  return {};
}

std::vector<VendorAlgorithm> cusparseSddmm(Context&, const SddmmOperands&) { return {}; }

void softmaxRows(Context&, const CsrOperand&) {}
#endif

}  // namespace spargo::bench
