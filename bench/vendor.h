// The vendor's side of a case: each of its algorithms is tried and the fastest is timed.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bench/report.h"
#include "runtime/kernels/products.h"

namespace spargo::bench {

struct VendorAlgorithm {
  using Call = std::function<void()>;

  std::string name;
  /// Makes descriptors and workspace, preprocesses, and returns the call to time. Throws an Error
  /// if the algorithm does not apply.
  std::function<Call()> prepare;
};

/// Empty if no algorithm applies. The fastest runs last, so the output is its own.
std::optional<Side> timeFastest(Context& context, std::span<const VendorAlgorithm> algorithms);

/// cuSPARSE's algorithms for CSR, with alpha = 1 and beta = 0. None in a build without CUDA.
std::vector<VendorAlgorithm> cusparseSpmv(Context& context, const CsrOperand& a, bool transposed,
                                          DevicePtr x, DevicePtr y);
std::vector<VendorAlgorithm> cusparseSpmm(Context& context, const CsrOperand& a,
                                          const DenseOperand& b, const DenseOperand& c);
std::vector<VendorAlgorithm> cusparseSddmm(Context& context, const SddmmOperands& operands);

/// A softmax over each row's stored values, in place, for f32 or f64 and 32-bit indices.
void softmaxRows(Context& context, const CsrOperand& scores);

/// cuSPARSELt's default plan and the one that its search finds, for a dense `a` that is 2:4. None
/// without the library.
std::vector<VendorAlgorithm> cusparseLtSpmm(Context& context, const DenseOperand& a,
                                            const DenseOperand& b, const DenseOperand& c);

}  // namespace spargo::bench
