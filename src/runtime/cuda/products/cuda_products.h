#pragma once

#include "runtime/kernels/products.h"

namespace spargo::cuda {

/// Chooses among cuSPARSE and Spargo's kernels. Each product is defined in its own folder.
class CudaProducts final : public ProductKernels {
public:
  KernelName spmv(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                  const ProductSpec& spec) override;
  std::optional<KernelName> trySpmvTransposed(Context& context, const CsrOperand& a, DevicePtr x,
                                              DevicePtr y, const ProductSpec& spec) override;
  KernelName spmm(Context& context, const CsrOperand& a, const DenseOperand& b,
                  const DenseOperand& c, const ProductSpec& spec) override;
  KernelName sddmm(Context& context, const SddmmOperands& operands,
                   const ProductSpec& spec) override;
};

}  // namespace spargo::cuda
