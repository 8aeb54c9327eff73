#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

namespace spargo::compiler {

/// Adds the definitions of the CUDA math functions that the module calls. The toolkit's libdevice
/// is built into Spargo, so a machine that runs it needs no toolkit.
llvm::Error linkLibdevice(llvm::Module& module);

}  // namespace spargo::compiler
