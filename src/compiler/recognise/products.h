// Chooses and builds the spargo op for a product of tensors that are indexed by loops.
#pragma once

#include <optional>

#include "compiler/recognise/scalings.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

/// A tensor with the loop that indexes each of its dimensions.
struct Indexed {
  mlir::Value tensor;
  llvm::SmallVector<unsigned, 2> loops;
  bool conjugated = false;
  /// Multiplies the stored elements, before any conjugate. Null stands for 1.
  mlir::Value scale;
  /// Its place among the factors of the term that it comes from, if it is one.
  std::optional<unsigned> factor;

  static Indexed of(mlir::linalg::GenericOp op, mlir::OpOperand* operand, bool conjugated = false);

  mlir::RankedTensorType type() const {
    return mlir::cast<mlir::RankedTensorType>(tensor.getType());
  }
  bool sparse() const { return isSparse(tensor.getType()); }
  bool has(unsigned loop) const { return llvm::is_contained(loops, loop); }

  /// Converts the elements to this type, after any scaling.
  void convert(mlir::OpBuilder& builder, mlir::Location location, mlir::Type element);
  /// Multiplies the elements, as they are by now, by a number of any type.
  void multiply(mlir::OpBuilder& builder, mlir::Location location, mlir::Value number);
};

/// The factors of a product whose result is indexed like `result`, with `sum` as their shared loop.
std::pair<Indexed, Indexed> factorsOf(ProductOp product, const Indexed& result, unsigned sum);

/// The matrix product that made `tensor` in the block of its only user, from no earlier value. Null
/// unless it is a GemmOp or a SpgemmOp.
ProductOp unsharedProduct(mlir::Value tensor);

/// Why no op computes out += left * right for tensors stored like this. Empty if one does.
llvm::StringRef whyNoProduct(bool leftSparse, bool rightSparse, bool outSparse, bool vector);

/// out + left * right, where the factors share the one loop that `out` lacks.
ProductOp buildProduct(mlir::OpBuilder& builder, mlir::Location location, const Indexed& left,
                       const Indexed& right, const Indexed& out);

/// The same with `weights` pruned to 2:4 along that loop.
ProductOp buildPrunedProduct(mlir::OpBuilder& builder, mlir::Location location,
                             const Indexed& weights, const Indexed& other, const Indexed& out);

/// left * right at the entries of `mask`. The factors are both dense, or under SamplingKind::Scale
/// may both be sparse. Only then may the mask have a scale.
ProductOp buildSampledProduct(mlir::OpBuilder& builder, mlir::Location location,
                              const Indexed& left, const Indexed& right, const Indexed& mask,
                              SamplingKind sampling);

/// Whether the type is a matrix stored as two of each four along its rows.
bool isTwoOfFour(mlir::Type type);

}  // namespace spargo::compiler
