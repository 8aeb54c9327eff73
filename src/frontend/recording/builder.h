// Builds a recording as MLIR.
#pragma once

#include <map>

#include "frontend/expression/types.h"
#include "frontend/recording/recording.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace spargo::frontend {

using Builts = llvm::SmallVector<Built, 1>;

class RecordingBuilder : public mlir::ImplicitLocOpBuilder {
public:
  explicit RecordingBuilder(mlir::MLIRContext* context);

  /// Adds a public function, and returns the types of its results.
  std::vector<Operand> buildFunction(const Recording& recording, llvm::StringRef name);
  /// Gives an empty block arguments of the types of `like` and the recorded ops, but no terminator.
  Builts buildBlock(const RecordedBlock& recorded, mlir::Block* block, llvm::ArrayRef<Built> like);

  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// The functions that stand for programs in MLIR's text, by their text and entry.
  std::map<std::pair<std::string, std::string>, mlir::func::FuncOp> imported;

private:
  Builts lookUp(const ValueNumbers& numbers) const;
  void define(const ValueNumbers& numbers, llvm::ArrayRef<Built> values);

  llvm::DenseMap<std::size_t, Built> values_;
};

llvm::SmallVector<mlir::Value> valuesOf(llvm::ArrayRef<Built> values);

/// A module whose function `main` is the recording.
mlir::OwningOpRef<mlir::ModuleOp> buildModule(const Recording& recording,
                                              mlir::MLIRContext* context);

/// Each builds one kind of op, and returns its results.
using BuildOp = Builts(RecordingBuilder& builder, const RecordedOp& op,
                       llvm::ArrayRef<Built> operands);
BuildOp buildStatement, buildNumber, buildConvert, buildFill, buildReshape;
BuildOp buildWhile, buildFor, buildIf, buildCall, buildRuntimeOp;

}  // namespace spargo::frontend
