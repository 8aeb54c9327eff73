// The associative operation of a reduction, which lets partial results be merged in any grouping.
#pragma once

#include <optional>

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

class Combiner {
public:
  /// Finds it where the body only ever applies one such operation to the running value.
  static std::optional<Combiner> find(mlir::linalg::GenericOp op, unsigned result);

  mlir::Value identity(mlir::OpBuilder& builder) const;
  mlir::Value apply(mlir::OpBuilder& builder, mlir::Value left, mlir::Value right) const;

  /// The ops from the running value to the yield.
  llvm::ArrayRef<mlir::Operation*> chain() const { return chain_; }

  bool isSum() const;
  /// Whether combining with a value twice is the same as once.
  bool isIdempotent() const;
  /// Whether it is a sparse_tensor.reduce, to which an absent entry is nothing rather than zero.
  bool isCustom() const;

  /// Marks the body's floating-point sums and products as free to reorder, for the vectoriser.
  void allowReordering() const;

private:
  llvm::SmallVector<mlir::Operation*, 2> chain_;
  llvm::StringRef name_;  ///< A subtraction counts as an addition.
};

}  // namespace spargo::compiler
