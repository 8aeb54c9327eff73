// Reads the body of a linalg.generic as a product of its operands' elements.
#pragma once

#include <optional>

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

/// An element of a tensor operand, converted to the term's type.
struct TermFactor {
  mlir::OpOperand* operand;
  bool conjugated = false;
  /// Whether the conversion may round or wrap.
  bool lossy = false;
};

/// A value that is the same in every iteration, and multiplies the product of the term's factors
/// from `first` to before `end`.
struct TermScale {
  mlir::Value value;
  bool conjugated = false;
  unsigned first = 0, end = 0;

  unsigned factorCount() const { return end - first; }
};

/// Plus or minus the product of some factors and scales.
struct Term {
  mlir::linalg::GenericOp op;
  llvm::SmallVector<TermFactor> factors;
  llvm::SmallVector<TermScale> scales;  ///< In the order in which the body applies them.
  bool negated = false;
  /// Sparse operands that are no factor, but must store an entry for the term to count.
  llvm::SmallVector<mlir::OpOperand*> gates;

  bool isScaled() const { return negated || !scales.empty(); }
  /// Integers wrap, so their multiplications may be grouped in any way. No others may.
  bool isExact() const;
  /// Builds the scale outside the op.
  mlir::Value build(mlir::OpBuilder& builder, const TermScale& scale) const;
  /// Builds the sign, and times all scales if the term is exact. Null stands for 1.
  mlir::Value buildFreeScale(mlir::OpBuilder& builder) const;
  /// The other scales, which must stay where the body has them.
  llvm::ArrayRef<TermScale> boundScales() const {
    return isExact() ? llvm::ArrayRef<TermScale>() : scales;
  }
};

/// The term of a body that yields `term`.
std::optional<Term> matchYieldedTerm(mlir::linalg::GenericOp op);

/// The term of a body that yields `out + term`. If there is none, `whyNot` says so for the user.
std::optional<Term> matchAddedTerm(mlir::linalg::GenericOp op, std::string& whyNot);

/// An op that only transposes, converts, conjugates and scales one tensor.
struct Rearrangement {
  Term term;
  /// Dimension d of the result is dimension permutation[d] of the source.
  llvm::SmallVector<int32_t> permutation;

  const TermFactor& factor() const { return term.factors.front(); }
  mlir::Value source() const { return factor().operand->get(); }
  bool transposes() const { return !llvm::is_sorted(permutation); }
};

std::optional<Rearrangement> matchRearrangement(mlir::Value result);

}  // namespace spargo::compiler
