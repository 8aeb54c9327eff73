// How ranks merge their partial results of a reduction.
#pragma once

#include <optional>

#include "compiler/dialect/dialect.h"
#include "compiler/generate/combiner.h"

namespace spargo::compiler {

class Merge {
public:
  /// For a result of a linalg.generic or a product. Empty if the runtime has no such fold.
  static std::optional<Merge> find(mlir::Operation* op, unsigned result);

  /// A tensor like `empty`, which leaves any other unchanged.
  mlir::Value identity(mlir::ImplicitLocOpBuilder& builder, mlir::Value empty) const;

  /// What each rank starts from, so that `start` counts once in their total.
  mlir::Value shareOf(mlir::ImplicitLocOpBuilder& builder, mlir::Value start) const;

  FoldKind fold = FoldKind::Add;
  bool isUnsigned = false;

private:
  std::optional<Combiner> combiner_;  ///< Unset for a product.
};

}  // namespace spargo::compiler
