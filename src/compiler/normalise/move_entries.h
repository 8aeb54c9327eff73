#pragma once

#include "mlir/IR/PatternMatch.h"

namespace spargo::compiler {

/// Slices, concatenations and reshapes with a sparse result become loops that insert each stored
/// entry at its new place. MLIR's own loops for them take only some formats, and misread others.
void addEntryMovingPatterns(mlir::RewritePatternSet& patterns);

}  // namespace spargo::compiler
