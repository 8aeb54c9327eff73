// The functions that carry out a schedule. Each is built at the builder's insertion point.
#pragma once

#include "compiler/generate/computation.h"

namespace spargo::compiler {

/// A SpargoHostKernel.
void buildHostKernel(mlir::OpBuilder& builder, llvm::StringRef name, const Schedule& schedule,
                     const Layout& layout, Phase phase);

/// A GPU kernel with one parameter a word. A map folds its own totals, so it has no Phase::Fold.
void buildGpuKernel(mlir::OpBuilder& builder, llvm::StringRef name, const Schedule& schedule,
                    const Layout& layout, Phase phase);

/// Ends a kernel's function with what `emit` makes of its operands. With sparse inputs it is there
/// twice, so that the usual 32-bit indices are loaded without a test of their width.
void emitKernelBody(Emitter& emitter, const Schedule& schedule, const Layout& layout,
                    llvm::ArrayRef<Int> words, unsigned addressSpace,
                    llvm::function_ref<void(const Operands&)> emit);

}  // namespace spargo::compiler
