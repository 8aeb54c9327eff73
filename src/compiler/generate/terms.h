// Reductions over the terms that several sparse operands give together, or into a new pattern.
//
// The runtime lists the iterations that count, a part at a time, and each part drives a kernel that
// adds to the results. A sparse result is a dense vector meanwhile, with an item for each entry.
#pragma once

#include "compiler/generate/schedule.h"

namespace spargo::compiler {

struct Terms : Iterations {
  /// Whether the iterations outside the cover take part as zeros, in a minimum or a maximum.
  bool countsAbsent = false;
};

/// Empty unless listing the terms spares the schedule's kernel a dense loop.
std::optional<Terms> findTerms(const Schedule& schedule);

/// Replaces the schedule's op. Returns the linalg ops that it makes, which need kernels in turn.
llvm::SmallVector<mlir::linalg::GenericOp> reduceOverTerms(const Schedule& schedule,
                                                           const Terms& terms);

}  // namespace spargo::compiler
