#pragma once

#include "runtime/cuda/products/vendor_call.h"

namespace spargo::cuda {

/// cuSPARSE's SpMM over one pattern and one dense shape, described and preprocessed.
class VendorSpmm {
public:
  VendorSpmm(Context& context, const CsrOperand& a, const DenseOperand& b, const DenseOperand& c,
             cusparseSpMMAlg_t algorithm);

  void run(cusparseHandle_t handle, const VendorScalars& scalars) const;

  /// Runs the product with what is kept for the pattern. False if cuSPARSE cannot take it.
  static bool tryRun(Context& context, const CsrOperand& a, const DenseOperand& b,
                     const DenseOperand& c, const ProductSpec& spec);
  /// The same under KernelChoice::Auto alone, where nothing is said if cuSPARSE declines, and for
  /// row-major operands alone.
  static bool runIfAuto(Context& context, const CsrOperand& a, const DenseOperand& b,
                        const DenseOperand& c, const ProductSpec& spec);

private:
  static void runKept(Context& context, const CsrOperand& a, const DenseOperand& b,
                      const DenseOperand& c, const ProductSpec& spec);

  /// cuSPARSE wants both dense operands in one order, so b may enter as its transpose.
  cusparseOperation_t operationOnB_;
  cusparseSpMMAlg_t algorithm_;
  SparseDescriptor a_;
  MatrixDescriptor b_, c_;
  DeviceMemory workspace_;
};

}  // namespace spargo::cuda
