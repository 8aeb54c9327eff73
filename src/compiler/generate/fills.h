#pragma once

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

/// Writes each dense constant with one value that a linalg.generic reads as a linalg.fill, which
/// kernels take as a scalar.
void turnSplatsIntoFills(mlir::Operation* root);

/// Replaces a dense fill by a linalg.generic whose body yields the scalar. Fails for other fills.
mlir::FailureOr<mlir::linalg::GenericOp> generaliseFill(mlir::RewriterBase& rewriter,
                                                        mlir::linalg::FillOp fill);

}  // namespace spargo::compiler
