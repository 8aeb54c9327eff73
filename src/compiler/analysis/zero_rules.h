// Which scalar ops give an absent entry for absent operands.
#pragma once

#include "mlir/IR/Operation.h"

namespace spargo::compiler {

/// What is known of one operand: that it is absent, a constant of the program, or neither.
struct KnownOperand {
  bool absent = false;
  mlir::Value constant;
};

/// A product with an absent factor is absent, and so is a quotient with an absent numerator,
/// whatever the other operand holds. For any other op an absent entry is zero, and the result is
/// absent if that and the constants make it zero. At least one operand is absent.
bool givesAbsent(mlir::Operation* op, llvm::ArrayRef<KnownOperand> operands);

}  // namespace spargo::compiler
