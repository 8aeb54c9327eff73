// Splits MLIR's text, for the steps that read it before MLIR's parser does.
#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

namespace spargo::frontend {

/// Visits each string, word and sign, as a part of `text`. Comments and blanks are passed over.
void forEachToken(llvm::StringRef text, llvm::function_ref<void(llvm::StringRef)> visit);

}  // namespace spargo::frontend
