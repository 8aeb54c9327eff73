// Product kernels know one sparse form, CSR. This gives it for a matrix in any format.
#pragma once

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"
#include "runtime/kernels/operands.h"

namespace spargo {

/// A matrix, or its transpose, as sorted and duplicate-free CSR with one index width.
struct CsrView {
  /// The matrix's own pattern if that has this form, and otherwise one that is kept with it.
  PatternRef pattern;
  /// For each entry of `pattern` its place among the matrix's values, in the pattern's index width.
  /// Null when the order is the same. Where the matrix repeats a coordinate, the first place.
  BufferRef sources;
  /// Whether the matrix repeats a coordinate.
  bool merged = false;
};

CsrView csrView(Context& context, const PatternRef& pattern, bool transposed);

bool hasWideIndices(const Pattern& csr);
/// The same entries of a csrView's pattern in the same order, with 64-bit indices if `wide` is set.
PatternRef widenIf(bool wide, Context& context, const PatternRef& csr);

/// The matrix over its csrView, with values of `type`. Reordered or cast values are kept until the
/// matrix's values change, so repeated calls give the same buffer and do no work.
Tensor asCsr(Context& context, const Tensor& matrix, bool transposed, ElementType type,
             bool conjugate = false);

/// The way back: a tensor over `original` with the values of `csr`, whose pattern is its csrView.
Tensor fromCsr(Context& context, const Tensor& csr, const PatternRef& original, bool transposed);

/// Puts a result of asCsr on the device. It must outlive the operand.
CsrOperand csrOperand(Context& context, const Tensor& csr);
/// The same for a csrView's pattern, with no values.
CsrOperand csrOperand(Context& context, const Pattern& csr);

}  // namespace spargo
