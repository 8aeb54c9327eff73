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

private:
  cusparseOperation_t operation_;
  cusparseSpMVAlg_t algorithm_;
  SparseDescriptor a_;
  VectorDescriptor x_, y_;
  DeviceMemory workspace_;
};

}  // namespace spargo::cuda
