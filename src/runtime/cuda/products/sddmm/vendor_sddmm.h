#pragma once

#include "runtime/cuda/products/vendor_call.h"

namespace spargo::cuda {

/// cuSPARSE's SDDMM over one pattern and one depth, described and preprocessed. It works in place
/// on the operands' result.
class VendorSddmm {
public:
  VendorSddmm(Context& context, const SddmmOperands& operands);

  void run(cusparseHandle_t handle, const VendorScalars& scalars) const;

  /// Runs the product with what is kept for the pattern. False if cuSPARSE cannot take it.
  static bool tryRun(Context& context, const SddmmOperands& operands, const ProductSpec& spec);
  /// The same under KernelChoice::Auto alone, where nobody asked for cuSPARSE and so nothing is
  /// said if it is missing or declines.
  static bool runIfAuto(Context& context, const SddmmOperands& operands, const ProductSpec& spec);

private:
  static void runKept(Context& context, const SddmmOperands& operands, const ProductSpec& spec);

  /// Both factors are described as row-major, so one that is not enters as its transpose.
  cusparseOperation_t operationOnA_, operationOnB_;
  MatrixDescriptor a_, b_;
  SparseDescriptor result_;
  DeviceMemory workspace_;
};

}  // namespace spargo::cuda
