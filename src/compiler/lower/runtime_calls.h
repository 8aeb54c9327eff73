// The one lowering of all runtime ops: a call of their entries in the runtime's table.
#pragma once

#include "compiler/lower/lowerings.h"

namespace spargo::compiler {

/// Checks each runtime op against the table, and defines one SpargoImport for each entry that is
/// used. Returns the entries' names.
mlir::FailureOr<llvm::SmallVector<llvm::StringRef>> defineImports(mlir::ModuleOp module);

/// Builds the calls that fill those imports.
void fillImports(AbiCalls& abi, llvm::ArrayRef<llvm::StringRef> names);

/// For an op that defineImports has seen.
Replacement lowerRuntimeOp(mlir::Operation* op, AbiCalls& abi);

}  // namespace spargo::compiler
