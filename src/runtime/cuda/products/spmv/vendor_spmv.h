#pragma once

#include "runtime/cuda/products/vendor_call.h"

namespace spargo::cuda {

/// cuSPARSE's SpMV over one pattern, described and preprocessed.
class VendorSpmv {
public:
  VendorSpmv(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
             cusparseSpMVAlg_t algorithm, bool transposed = false);

  void run(cusparseHandle_t handle, const VendorScalars& scalars) const;

  /// Runs the product with what is kept for the pattern. False if cuSPARSE cannot take it.
  static bool tryRun(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                     const ProductSpec& spec);
  /// The same under KernelChoice::Auto alone, where nothing is said if cuSPARSE declines.
  static bool runIfAuto(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                        const ProductSpec& spec);

private:
  static void runKept(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                      const ProductSpec& spec);

  cusparseOperation_t operation_;
  cusparseSpMVAlg_t algorithm_;
  SparseDescriptor a_;
  VectorDescriptor x_, y_;
  DeviceMemory workspace_;
};

}  // namespace spargo::cuda
