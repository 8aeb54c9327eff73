// What a block of scalar ops computes when some of its arguments are absent entries of sparse
// tensors. Kernels are built with this, and analysis/absence.h runs it on scratch values to answer
// its questions, so the two cannot disagree.
#pragma once

#include "compiler/analysis/presence.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace spargo::compiler {

/// A number that may be absent.
struct Element {
  /// One that is always present; for null, one that never is.
  Element(mlir::Value value = {});
  Element(mlir::Value value, Presence presence);

  mlir::Value value;  ///< Zero where it is absent, and null if it is never present.
  Presence presence;
  /// Whether it is a constant in the program, rather than because an entry is absent.
  bool isLiteral = false;
};

using Elements = llvm::SmallVector<Element, 4>;

/// Emits one copy of a block, however many of its arguments may be absent.
class Evaluator {
public:
  using LoopIndex = llvm::function_ref<mlir::Value(unsigned)>;

  /// `loopIndex` gives what a linalg.index stands for, and must outlive this object.
  explicit Evaluator(mlir::OpBuilder& builder, LoopIndex loopIndex = nullptr)
      : builder_(builder), loopIndex_(loopIndex) {}

  /// The element of sparse operand number `source`, which stores it where `stored` holds.
  Element entryOf(unsigned source, mlir::Value value, mlir::Value stored);

  /// Returns what the block yields, if it has a terminator. Values from outside are used as they
  /// are.
  Elements evaluate(mlir::Block& block, llvm::ArrayRef<Element> arguments);

  /// What a value of an evaluated block has become.
  Element lookup(mlir::Value value) const;

  /// A sparse_tensor.reduce of two numbers, of which an absent one is nothing rather than zero.
  Element reduce(mlir::Operation* op, const Element& left, const Element& right);

  /// The number, as a zero of this type if it is never present.
  mlir::Value valueOf(const Element& element, mlir::Type type, mlir::Location location);

private:
  using Arm = llvm::function_ref<Element()>;

  void evaluateOp(mlir::Operation* op);
  Element evaluateRegion(mlir::Region& region, llvm::ArrayRef<Element> arguments);
  Element evaluateSemiringOp(mlir::Operation* op, llvm::ArrayRef<Element> in);
  Element evaluateFma(mlir::Operation* op, llvm::ArrayRef<Element> in);
  void evaluateChoice(mlir::scf::IfOp op);
  Element branchOn(mlir::Operation* op, const Element& element, Arm ifPresent, Arm ifAbsent);
  Presence presenceOf(mlir::Operation* op, llvm::ArrayRef<Element> in);
  Presence presentWithin(const Cover& cover, mlir::Location location);
  Element zeroWhereAbsent(mlir::Value value, Presence presence);
  llvm::SmallVector<mlir::Value> copy(mlir::Operation* op);

  mlir::OpBuilder& builder_;
  LoopIndex loopIndex_;
  llvm::DenseMap<mlir::Value, Element> elements_;
  llvm::SmallDenseMap<unsigned, mlir::Value> stored_;  ///< By the number of the sparse operand.
};

/// Whether the op is one of those that speak of stored entries in their regions.
bool isSemiringOp(mlir::Operation* op);

}  // namespace spargo::compiler
