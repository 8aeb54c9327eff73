// The stages that take a program from linalg on tensors to the LLVM dialect.
#pragma once

#include <span>

#include "compiler/options.h"
#include "mlir/Pass/PassManager.h"

namespace spargo::compiler {

struct Stage {
  llvm::StringRef name;
  void (*addPasses)(mlir::OpPassManager& passes, const PipelineOptions& options);
};

std::span<const Stage> stages();

/// Lets a textual pipeline name Spargo's passes, those of MLIR that the stages use, and MLIR's
/// general transforms.
void registerPasses();

/// Adds the stages up to and including `lastStage`, or all of them.
void buildPipeline(mlir::OpPassManager& passes, const PipelineOptions& options,
                   llvm::StringRef lastStage = {});

}  // namespace spargo::compiler
