// The associative operation of a reduction, which lets partial results be merged in any grouping.
#pragma once

#include <optional>

#include "compiler/analysis/evaluator.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

class Combiner {
public:
  /// Finds it where the body only ever applies one such operation to the running value.
  static std::optional<Combiner> find(mlir::linalg::GenericOp op, unsigned result);

  /// Whether some number leaves any other unchanged. If none is known, partial results start
  /// absent.
  bool hasIdentity() const;
  Element identity(mlir::OpBuilder& builder) const;
  Element apply(mlir::OpBuilder& builder, const Element& left, const Element& right) const;

  /// The ops from the running value to the yield.
  llvm::ArrayRef<mlir::Operation*> chain() const { return chain_; }

  bool isSum() const;
  /// Whether an absent term leaves the running value as it is.
  bool skipsAbsent() const;
  /// A minimum or a maximum.
  bool isExtreme() const;
  /// Whether combining with a value twice is the same as once.
  bool isIdempotent() const;

  /// Marks the body's floating-point sums and products as free to reorder, for the vectoriser.
  void allowReordering() const;

private:
  bool isCustom() const;

  llvm::SmallVector<mlir::Operation*, 2> chain_;
  llvm::StringRef name_;  ///< A subtraction counts as an addition.
};

}  // namespace spargo::compiler
