// A map's body as a sum of scaled elements, perhaps under a relu: what a product can do by itself.
#pragma once

#include <optional>

#include "compiler/generate/schedule.h"

namespace spargo::compiler {

struct LinearTerm {
  std::optional<unsigned> source;          ///< Without one, the term is its factors alone.
  llvm::SmallVector<mlir::Value> factors;  ///< Constants, and scalars from outside the body.
  bool negated = false;

  /// The product of the factors, with the sign.
  mlir::Value buildScale(mlir::ImplicitLocOpBuilder& builder, mlir::Type type) const;
  bool isUnscaled() const { return factors.empty() && !negated; }
};

struct LinearForm {
  llvm::SmallVector<LinearTerm> terms;
  bool relu = false;
};

/// For a dense map with one floating-point result. Empty if its body is anything else.
std::optional<LinearForm> findLinearForm(const Schedule& schedule);

}  // namespace spargo::compiler
