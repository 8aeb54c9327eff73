// SDDMM, a normalisation of each row and SpMM, in one pass over the pattern.
#pragma once

#include "runtime/core/context.h"
#include "runtime/kernels/operands.h"

namespace spargo {

/// All of one type, f32 or f64. Entry (i, j) scores scale * queries(i) . keys(j), times the mask's
/// value unless the mask has none.
struct AttentionOperands {
  CsrOperand mask;
  DenseOperand queries, keys, values;
  DenseOperand out;  ///< Not empty, and not read.
  double scale = 1;
  /// Whether an entry's weight is the exponential of its score, rather than the score itself.
  bool softmax = false;
};

class AttentionKernels {
public:
  virtual ~AttentionKernels() = default;

  /// Row i of `out` is the weighted mean of values(j) over the row's entries, or zero if it has
  /// none.
  virtual void attend(Context& context, const AttentionOperands& operands) = 0;
};

/// Calls `visitor.template operator()<T, Index>()`.
template <typename Visitor>
void visitAttentionTypes(const AttentionOperands& operands, Visitor&& visitor) {
  visitIndexType(operands.mask, [&]<typename Index>() {
    if (operands.out.type == ElementType::F32)
      visitor.template operator()<float, Index>();
    else
      visitor.template operator()<double, Index>();
  });
}

}  // namespace spargo
