// The sparsifier cannot start a sparse or a custom reduction from the values of `outs`.
#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

/// Gives the op's one result an `outs` without values, of the result's type.
void startFromEmpty(mlir::linalg::GenericOp op);

/// Has the op reduce from nothing, and combines that with `outs` in a second op, which it returns.
/// `combiner` is the op through which the body reads its running value.
mlir::linalg::GenericOp combineWithOutputAfterwards(mlir::linalg::GenericOp op,
                                                    mlir::Operation* combiner);

}  // namespace spargo::compiler
