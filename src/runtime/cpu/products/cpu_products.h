#pragma once

#include "runtime/kernels/products.h"

namespace spargo::cpu {

/// Threaded over rows. Each sum is made by one thread in one order, so its bits always repeat.
class CpuProducts final : public ProductKernels {
public:
  KernelName spmv(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                  const ProductSpec& spec) override;
  KernelName spmm(Context& context, const CsrOperand& a, const DenseOperand& b,
                  const DenseOperand& c, const ProductSpec& spec) override;
  KernelName sddmm(Context& context, const SddmmOperands& operands,
                   const ProductSpec& spec) override;
};

}  // namespace spargo::cpu
