// The questions that the stages ask about absent entries. analysis/zero_rules.h has the rules.
// Each takes time in line with the size of the body, however many operands are sparse.
#pragma once

#include "compiler/analysis/presence.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace spargo::compiler {

/// Whether `value`, of a block of scalar ops, is absent wherever all of `absent` are. `sparse`
/// lists the block's arguments that are elements of sparse tensors. The block needs no terminator.
bool vanishesWithout(mlir::Value value, llvm::ArrayRef<mlir::Value> absent,
                     llvm::ArrayRef<mlir::Value> sparse);

/// Whether the tensor stores zeros only to fill its last level, as a dense one or BSR does.
bool storesPadding(mlir::Value tensor);

/// What to assume of one operand's element.
struct Assumption {
  static Assumption absent() { return {.isAbsent = true}; }
  /// Of any value, or else `uniform` at every iteration.
  static Assumption present(mlir::Value uniform = {}) { return {.uniform = uniform}; }
  /// Present where the sparse operand that covers know by this number stores an entry.
  static Assumption storedBy(unsigned source) { return {.source = source}; }
  /// Just what the operand's type says: a sparse one is known by its own number.
  static Assumption byType(mlir::OpOperand& operand);

  bool isAbsent = false;
  mlir::Value uniform;
  std::optional<unsigned> source;
};

using Assumptions = llvm::function_ref<Assumption(mlir::OpOperand&)>;

/// What one iteration of an op yields for one result.
struct Outcome {
  Presence presence;  ///< Without its flag.
  /// Whether it is the running value of a reduction.
  bool isUnchanged = false;
  /// Whether it is the same function of the running value at every iteration.
  bool isUniform = false;
};

llvm::SmallVector<Outcome, 1> findOutcomes(mlir::linalg::GenericOp op, Assumptions assume);

/// Whether the body leaves its running values as they are, and yields nothing else.
bool doesNothing(mlir::linalg::GenericOp op, Assumptions assume);

/// Whether the body may yield an absent entry, which a dense result stores as a zero.
bool yieldsAbsence(mlir::linalg::GenericOp op);

}  // namespace spargo::compiler
