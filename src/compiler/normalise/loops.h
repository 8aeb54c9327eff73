#pragma once

#include "mlir/IR/PatternMatch.h"

namespace spargo::compiler {

/// Writes sparse_tensor.foreach and scf.forall as scf.for, whose body may hold any op.
void addLoopPatterns(mlir::RewritePatternSet& patterns);

}  // namespace spargo::compiler
