#pragma once

#include <string>

#include "mlir/IR/MLIRContext.h"

namespace spargo::frontend {

/// Rewrites sparse encodings from the spelling of 2023 (`lvlTypes = [...]`) to today's, which is
/// all that MLIR's parser reads. Everything else keeps its line. Emits one warning if there were
/// any, and an error for each that it cannot read.
std::string modernise(llvm::StringRef text, llvm::StringRef fileName, mlir::MLIRContext& context);

}  // namespace spargo::frontend
