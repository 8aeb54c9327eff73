// From a gpu.module to PTX, which the driver compiles for the card at hand.
#pragma once

#include <string>

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Pass/PassManager.h"

namespace spargo::compiler {

/// The oldest card that the runtime takes. Later ones run the same PTX.
inline constexpr llvm::StringLiteral kOldestChip = "sm_80";

/// Adds to a pass manager on the outer module what takes each gpu.module to LLVM and NVVM ops.
void addDeviceLowering(mlir::OpPassManager& passes);

/// For a module that addDeviceLowering has been through. A failure has had its diagnostic.
mlir::FailureOr<std::string> emitPtx(mlir::gpu::GPUModuleOp module,
                                     llvm::StringRef chip = kOldestChip);

}  // namespace spargo::compiler
