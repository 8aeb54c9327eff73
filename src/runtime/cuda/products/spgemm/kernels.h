#pragma once

#include "runtime/cuda/cuda_device.h"
#include "runtime/kernels/spgemm.h"
#include "runtime/kernels/typed_csr.h"

namespace spargo::cuda {

class CudaSpgemmKernels : public SpgemmKernels {
public:
  // symbolic.cu
  ProductProfile multiply(Context& context, const CsrOperand& a, const CsrOperand& b, Scalar alpha,
                          DevicePtr positions, AllocateProduct allocate) override;
  // numeric.cpp
  void multiplyValues(Context& context, const CsrOperand& a, const CsrOperand& b,
                      const CsrOperand& c, Scalar alpha, const ProductProfile& profile) override;
  void multiplyMasked(Context& context, const CsrOperand& a, const CsrOperand& b,
                      const CsrOperand& c, DevicePtr hits) override;
  // vendor.cpp
  bool multiplyWithVendor(Context& context, const CsrOperand& a, const CsrOperand& b, Scalar alpha,
                          VendorSpgemm choice, DevicePtr positions,
                          AllocateProduct allocate) override;
  // merge.cu
  MergedArrays merge(Context& context, const CsrOperand& left, const CsrOperand& right,
                     MergeKind kind) override;
  MergedArrays select(Context& context, const CsrOperand& pattern, DevicePtr flags) override;
  void combine(Context& context, const Combination& combination) override;
};

inline SpgemmKernels& spgemmKernels() {
  static CudaSpgemmKernels kernels;
  return kernels;
}

template <typename Index, typename Value = void>
TypedCsr<Index, Value> typedCsr(const CsrOperand& matrix) {
  return {address<Index>(matrix.positions), address<Index>(matrix.coordinates),
          address<Value>(matrix.values)};
}

}  // namespace spargo::cuda
