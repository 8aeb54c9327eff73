// How ops become calls of spargo/abi.h. Runtime ops all share the lowering in runtime_calls.h.
#pragma once

#include <functional>

#include "compiler/dialect/dialect.h"
#include "compiler/lower/abi_calls.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace spargo::compiler {

/// The values that replace an op's results.
using Replacement = llvm::SmallVector<mlir::Value, 1>;

/// A table from ops to functions that build their replacements. While these run, every value still
/// has its own type; tensors turn into pointers all at once afterwards.
class Lowerings {
public:
  using Function = std::function<Replacement(mlir::Operation*, AbiCalls&)>;

  template <typename Op>
  void add(Replacement (*lower)(Op, AbiCalls&)) {
    table_[mlir::TypeID::get<Op>()] = [lower](mlir::Operation* op, AbiCalls& abi) {
      return lower(mlir::cast<Op>(op), abi);
    };
  }

  /// Null if the op has none.
  const Function* find(mlir::Operation* op) const {
    const auto found = table_.find(op->getName().getTypeID());
    return found == table_.end() ? nullptr : &found->second;
  }

private:
  llvm::DenseMap<mlir::TypeID, Function> table_;
};

void addTensorLowerings(Lowerings& lowerings);
void addHostLowerings(Lowerings& lowerings);
void addKernelLowerings(Lowerings& lowerings);

/// Gives a function that has the execution as its first parameter a SpargoEntry and a signature,
/// if the types of its other parameters and its results allow. `transfer` is a TransferMode, and
/// `imports` are the operations that the module uses.
void addEntryPoint(mlir::func::FuncOp function, int transfer,
                   llvm::ArrayRef<llvm::StringRef> imports);

}  // namespace spargo::compiler
