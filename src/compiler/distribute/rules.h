// How each kind of op is rewritten for one rank. Each gets an op with a split operand, notes how
// its results are split, and erases nothing.
#pragma once

#include "compiler/distribute/splits.h"

namespace spargo::compiler {

/// For a linalg.generic or a product.
llvm::LogicalResult distributeLoops(mlir::Operation* op, Splits& splits);

/// For any other op without regions.
llvm::LogicalResult distributeStructure(mlir::Operation* op, Splits& splits);

}  // namespace spargo::compiler
