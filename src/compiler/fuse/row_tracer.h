// Inlines the ops that make a sparse matrix's entries into one scalar expression: of one product's
// score, of the entry of one other matrix, of sums and maxima over the row, and of scalars.
#pragma once

#include "compiler/dialect/dialect.h"
#include "compiler/generate/schedule.h"

namespace spargo::compiler {

/// Every method gives null for something else.
class RowTracer {
public:
  /// Expressions hold at the entries of this matrix.
  explicit RowTracer(mlir::Value weights);

  mlir::Value trace(mlir::Value tensor);

  bool isScalar(mlir::Value value) const {
    return value.getParentBlock() != &scratch_ || mlir::matchPattern(value, mlir::m_Constant());
  }
  bool hasSamePattern(mlir::Value tensor) { return patternOf(tensor) == pattern; }

  /// The earliest tensor that is known to have the matrix's very pattern.
  mlir::Value pattern;
  ProductOp scores;  ///< An SDDMM, or a dense product.
  mlir::Value score;
  mlir::Value other, entry;  ///< The other matrix, which has that pattern too.
  /// From the row's value to the term that it is made of.
  llvm::DenseMap<mlir::Value, mlir::Value> sums, maxima;
  llvm::SetVector<mlir::Operation*> ops;

private:
  mlir::Value patternOf(mlir::Value tensor, int depth = 0);
  bool dependsOnProduct(mlir::Value tensor, int depth = 0);
  mlir::Value unknownLike(mlir::Value tensor);
  mlir::Value evaluate(mlir::linalg::GenericOp op, llvm::ArrayRef<mlir::Value> arguments);
  mlir::Value traceNew(mlir::Value tensor);
  mlir::Value traceKernel(mlir::Operation* op);

  /// If `pattern` is the result of a comparison, the pattern that it keeps a part of.
  mlir::Value compared_;
  mlir::Block scratch_;
  mlir::OpBuilder builder_;
  llvm::DenseMap<mlir::Value, mlir::Value> traced_, patterns_;
  llvm::DenseMap<mlir::Value, bool> dependences_;
};

}  // namespace spargo::compiler
