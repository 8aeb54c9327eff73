#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace spargo::compiler {

/// Adds the dialects that programs may use, with the interfaces that the pipeline needs of them.
void registerDialects(mlir::DialectRegistry& registry);

/// Readies LLVM's back ends for the host and for NVPTX. Safe to call again, from any thread.
void initializeBackEnds();

}  // namespace spargo::compiler
