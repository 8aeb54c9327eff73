// Folds and running folds, whose work is split evenly however long a run is.
#pragma once

#include "runtime/ops/structure/entries.h"
#include "runtime/ops/structure/windows.h"

namespace spargo::structure {

/// Folds the middle of `values`, leaving one item for each run. The keys are not used.
BufferRef foldRuns(const IndexOps& ops, ElementType type, const BufferRef& values, Slabs slabs,
                   const DistinctEntries& entries, Folding folding);

/// Each item of the middle, folded with those before it.
BufferRef scan(const IndexOps& ops, ElementType type, const BufferRef& values, Slabs slabs,
               Folding folding);

}  // namespace spargo::structure
