// Where a kernel's operands stand among its words, and how the runtime is to fill them in.
#pragma once

#include "compiler/generate/schedule.h"
#include "spargo/abi_kernels.h"

namespace spargo::compiler {

struct Layout {
  explicit Layout(const Schedule& schedule);

  llvm::SmallVector<mlir::Value> inputs;  ///< The sources, then the gathered tensors.
  llvm::SmallVector<unsigned> inputWords;
  unsigned firstResultWord = 0, firstSizeWord = 0, firstScalarWord = 0;
  SpargoKernel recipe{};

  bool isReused(unsigned input) const;
};

}  // namespace spargo::compiler
