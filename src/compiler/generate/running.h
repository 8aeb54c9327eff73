// The running values of a kernel: one for each total of a map, or each result of a reduction.
#pragma once

#include "compiler/generate/operands.h"

namespace spargo::compiler {

/// Loops, shuffles and partial results carry them as plain values: first the numbers, then for each
/// combiner without an identity a flag that says whether its number is present yet.
class RunningValues {
public:
  explicit RunningValues(const Operands& operands);

  /// The results of the op that are running values.
  llvm::ArrayRef<unsigned> results() const { return results_; }
  llvm::ArrayRef<mlir::Type> types() const { return types_; }

  Values pack(llvm::ArrayRef<Element> elements) const;
  Elements unpack(const Values& running) const;

  Values identities() const;
  Values combine(const Values& left, const Values& right) const;
  Values loadPartials(Int index, Emitter::Load kind) const;
  void storePartials(Int index, const Values& running) const;

private:
  mlir::Value addressOfPartial(Int index, unsigned number) const;

  const Operands& operands_;
  Emitter& emitter_;
  const Schedule& schedule_;
  llvm::SmallVector<unsigned> results_;
  llvm::SmallVector<mlir::Type> types_;
};

}  // namespace spargo::compiler
