// Rewrites the ops of other dialects that only move elements, as those of structure_ops.td.
#pragma once

#include "compiler/dialect/dialect.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace spargo::compiler {

void addSlicePatterns(mlir::RewritePatternSet& patterns);
void addGeneratingPatterns(mlir::RewritePatternSet& patterns);
void addIndexingPatterns(mlir::RewritePatternSet& patterns);
void addPackingPatterns(mlir::RewritePatternSet& patterns);

/// Builds what takes the place of one op. On the way a sparse tensor is held in a format that costs
/// memory for its entries alone.
class Mover : public mlir::ImplicitLocOpBuilder {
public:
  using Values = llvm::SmallVector<mlir::Value>;

  /// It starts with the checks of the op's operands.
  Mover(mlir::Operation* op, mlir::PatternRewriter& rewriter);

  /// Whether the op has ranked tensors, and stands outside any body that will become a kernel.
  static bool serves(mlir::Operation* op);

  mlir::Value index(int64_t value);
  Values valuesOf(llvm::ArrayRef<mlir::OpFoldResult> mixed);
  Values sizesOf(mlir::Value tensor);
  /// With no static size, and the elements of `like`, which also says whether it is sparse.
  static mlir::RankedTensorType openType(mlir::Type like, std::size_t rank);
  mlir::RankedTensorType resultType() const;

  /// Each of these gives `type` if there is one.
  mlir::Value slice(mlir::Value tensor, mlir::ValueRange offsets, mlir::ValueRange sizes,
                    mlir::ValueRange strides, mlir::Type type = {});
  mlir::Value reshape(mlir::Value tensor, mlir::ValueRange sizes, mlir::Type type = {});
  mlir::Value transpose(mlir::Value tensor, llvm::ArrayRef<int64_t> permutation);

  /// Replaces the op by the tensor, in the op's own type.
  mlir::LogicalResult finish(mlir::Value tensor);

private:
  mlir::Operation* op_;
  mlir::PatternRewriter& rewriter_;
};

}  // namespace spargo::compiler
