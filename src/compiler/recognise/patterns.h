// The rewrites of the stage `recognise`.
#pragma once

#include <string>

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

/// On a dense matmul: its first input is to be pruned to 2:4.
inline constexpr llvm::StringLiteral kDense24Attr = "DENSE24";

/// From linalg.generic to products.
void addContractionPatterns(mlir::RewritePatternSet& patterns);
/// From a sum over many factors to several over few.
void addOrderingPatterns(mlir::RewritePatternSet& patterns);
/// From a product and a mask on its result to a masked product.
void addMaskPatterns(mlir::RewritePatternSet& patterns);
/// From the ops that make a product's operands into the product.
void addFoldingPatterns(mlir::RewritePatternSet& patterns);

/// Why an op with a reduction loop is no product.
std::string whyNoContraction(mlir::linalg::GenericOp op);

/// Whether a sum may start from this tensor as from zero: it is all zeros, or undefined.
bool startsFromZero(mlir::Value tensor);

}  // namespace spargo::compiler
