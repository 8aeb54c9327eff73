// Asks a body what it does when only some of its sparse sources store the entry.
#pragma once

#include "compiler/generate/schedule.h"

namespace spargo::compiler {

/// A set of sources, one bit each.
using SourceSet = std::uint64_t;

enum class Outcome {
  Absent,
  Unchanged,  ///< The running value of a reduction.
  Uniform,    ///< The same function of the running value at every iteration.
  Varying,
};

/// The outcome for each result, when the sparse sources outside `present` are absent.
llvm::SmallVector<Outcome> outcomesWith(const Schedule& schedule, SourceSet present);

SourceSet sparseSources(const Schedule& schedule);

/// Every subset, each after all that it contains.
llvm::SmallVector<SourceSet> subsetsOf(SourceSet set);

}  // namespace spargo::compiler
