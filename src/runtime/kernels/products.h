// The products of one sparse matrix with dense operands, as each device provides them.
#pragma once

#include <optional>

#include "runtime/kernels/operands.h"
#include "runtime/kernels/product_spec.h"

namespace spargo {

/// The mask's values and the result have the factors' sumType, and may be one array.
struct SddmmOperands {
  CsrOperand mask;  ///< Its values are null if neither `scaleByMask` nor the spec reads them.
  DenseOperand a, b;
  DevicePtr result;
  bool scaleByMask = false;  ///< Then the output is not read.
};

/// Both factors have one kernel type, and the output has its sumType. The output is never empty,
/// but a factor may be.
class ProductKernels {
public:
  virtual ~ProductKernels() = default;

  /// y = alpha a x + beta y
  virtual KernelName spmv(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                          const ProductSpec& spec) = 0;

  /// y = alpha transpose(a) x + beta y, if that is better done without a transposed copy of `a`.
  virtual std::optional<KernelName> trySpmvTransposed(Context& /*context*/, const CsrOperand& /*a*/,
                                                      DevicePtr /*x*/, DevicePtr /*y*/,
                                                      const ProductSpec& /*spec*/) {
    return std::nullopt;
  }

  /// c = alpha a b + beta c
  virtual KernelName spmm(Context& context, const CsrOperand& a, const DenseOperand& b,
                          const DenseOperand& c, const ProductSpec& spec) = 0;

  /// result = alpha (a b) + beta mask, or alpha (a b) mask, at the mask's entries.
  virtual KernelName sddmm(Context& context, const SddmmOperands& operands,
                           const ProductSpec& spec) = 0;
};

}  // namespace spargo
