// A map's body as a sum of scaled elements, perhaps under a relu: what a product can do by itself.
#pragma once

#include <optional>

#include "compiler/generate/schedule.h"

namespace spargo::compiler {

/// Plus or minus a number times an element. One of the two may be missing.
struct LinearTerm {
  std::optional<unsigned> source;
  mlir::Value number;  ///< A constant, or a scalar from outside the body.
  bool negated = false;

  /// The number with the sign, outside the body. Null stands for 1.
  mlir::Value buildScale(mlir::ImplicitLocOpBuilder& builder, mlir::Type type) const;
  bool isUnscaled() const { return !number && !negated; }
};

struct LinearForm {
  llvm::SmallVector<LinearTerm> terms;
  bool relu = false;
};

/// For a dense map with one floating-point result. Empty if its body is anything else, as where it
/// scales a sum or scales twice: multiplying that out could overflow.
std::optional<LinearForm> findLinearForm(const Schedule& schedule);

}  // namespace spargo::compiler
