// The product of two matrices that asCsr gave, with one element type that is its own sumType.
#pragma once

#include <cstdint>
#include <optional>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"
#include "runtime/kernels/spgemm.h"

namespace spargo {

struct CsrProductOptions {
  Scalar alpha = 1;
  /// Unset: Spargo's own kernels, which reuse the pattern of an earlier product.
  std::optional<VendorSpgemm> vendor;
  /// The width of the positions that will have to hold the result's entry count.
  std::int32_t positionBytes = 8;
};

/// alpha a b as CSR, with 64-bit indices if a factor has them or the result needs them.
Tensor multiplyCsr(Context& context, const Tensor& a, const Tensor& b,
                   const CsrProductOptions& options);

/// alpha (a b)(i,j) mask(i,j) as CSR, at the entries that both the product and the mask have.
Tensor multiplyCsrMasked(Context& context, const Tensor& a, const Tensor& b, const Tensor& mask,
                         Scalar alpha);

}  // namespace spargo
