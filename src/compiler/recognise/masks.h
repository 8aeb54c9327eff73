// Products that are wanted at the stored entries of a sparse matrix alone.
#pragma once

#include <optional>

#include "compiler/recognise/products.h"
#include "compiler/recognise/term.h"

namespace spargo::compiler {

struct Mask {
  Indexed indexed;
  bool multiplies;  ///< Otherwise only its pattern counts.
};

llvm::SmallVector<Indexed> indexedFactors(const Term& term);

/// A factor of the term, with the scales that multiply it alone.
Indexed withOwnScales(mlir::OpBuilder& builder, const Term& term, Indexed factor);

/// Takes the sparse matrix that is indexed like the output from the factors or the gates. Returns
/// whether that leaves no gate.
bool takeMask(const Term& term, const Indexed& out, llvm::SmallVector<Indexed>& factors,
              std::optional<Mask>& mask);

/// Whether the scale multiplies the term as a whole, after the mask has.
bool followsMask(const Term& term, const TermScale& scale, const std::optional<Mask>& mask);

/// left * right under the mask, in elements of this type. The mask gets its own scales.
ProductOp buildMasked(mlir::OpBuilder& builder, mlir::Location location, const Term& term,
                      const Indexed& left, const Indexed& right, const Mask& mask,
                      mlir::Type element);

/// The masked product with the scales that follow the mask, as a tensor that is indexed like `out`.
/// It has out's type if `inOutsFormat`, or else stays sparse.
mlir::Value finishMasked(mlir::OpBuilder& builder, ProductOp product, const Term& term,
                         const Mask& mask, const Indexed& out, bool inOutsFormat);

}  // namespace spargo::compiler
