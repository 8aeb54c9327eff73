// Matches a runtime op with its entry in the runtime's table (spargo/abi_operations.h).
#pragma once

#include "compiler/dialect/dialect.h"
#include "spargo/abi_operations.h"

namespace spargo::compiler {

/// The op's entry, if each operand and attribute has a field there that it fits, and each field is
/// given. Otherwise null, after an error that names the one at fault.
const SpargoOperation* findInTable(RuntimeOp op);

/// What the op holds for a field. Empty if it has nothing of that name and kind.
mlir::ValueRange operandsFor(RuntimeOp op, const SpargoField& field);
llvm::SmallVector<int64_t> integersFor(RuntimeOp op, const SpargoField& field);
llvm::SmallVector<double> realsFor(RuntimeOp op, const SpargoField& field);

}  // namespace spargo::compiler
