// The union or intersection of two patterns, on which every operation between two sparse matrices
// rests.
#pragma once

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"
#include "runtime/kernels/spgemm.h"

namespace spargo {

struct MergedPattern {
  /// CSR, with 64-bit indices if an operand has them or their entries together need them.
  PatternRef pattern;
  /// For each entry of `pattern` its place in that operand, or -1, in the pattern's index width.
  /// Never null.
  BufferRef leftPlaces, rightPlaces;
};

/// Merges two patterns of one shape that csrView gave. The work is split by entries, however they
/// are spread over the rows. The result is kept with `left`, so a repeat launches nothing.
MergedPattern mergePatterns(Context& context, const PatternRef& left, const PatternRef& right,
                            MergeKind kind);

}  // namespace spargo
