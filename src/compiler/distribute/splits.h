// Which values of a function are split among the ranks.
#pragma once

#include <optional>

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace spargo::compiler {

/// On a parameter or a result: its split dimension.
inline constexpr llvm::StringLiteral kSplitAttr = "spargo.split";

/// A tensor is split along one dimension. A sparse matrix has its ghosts along the other, where its
/// own block is split too. A number that is split is the size of this rank's part of a dimension.
class Splits {
public:
  std::optional<unsigned> of(mlir::Value value) const;
  void set(mlir::Value value, std::optional<unsigned> dimension);
  /// Whether the size that the tensor has there is that of this rank's part.
  bool isPartial(mlir::Value tensor, unsigned dimension) const;

  /// Gives the op the whole size wherever it, or its body, has a split one.
  void useWholeSizes(mlir::Operation* op) const;

private:
  llvm::DenseMap<mlir::Value, unsigned> dimensions_;
};

/// Two indices.
struct Extent {
  mlir::Value first, whole;
};
/// Of the dimension of which this rank has `size` items.
Extent extentOf(mlir::Value size);

mlir::Value sizeOf(mlir::ImplicitLocOpBuilder& builder, mlir::Value tensor, unsigned dimension);

/// This rank's part of a dense tensor that every rank has, for a dimension of which it has `size`.
mlir::Value ownPart(mlir::ImplicitLocOpBuilder& builder, mlir::Value tensor, unsigned dimension,
                    mlir::Value size);

/// A tensor.empty like `tensor`, but for one size.
mlir::Value emptyWith(mlir::ImplicitLocOpBuilder& builder, mlir::Value tensor, unsigned dimension,
                      mlir::Value size);

/// The ghost blocks of split matrices.
mlir::ValueRange ghostBlocksOf(mlir::ImplicitLocOpBuilder& builder, const Splits& splits,
                               mlir::ValueRange matrices);

/// The error of an op that cannot be distributed.
mlir::InFlightDiagnostic refuse(mlir::Operation* op);

}  // namespace spargo::compiler
