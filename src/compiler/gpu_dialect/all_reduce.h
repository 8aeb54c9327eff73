#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace spargo::compiler {

/// Lowers each gpu.all_reduce as MLIR does, but without that lowering's two races.
mlir::LogicalResult lowerAllReduces(mlir::gpu::GPUFuncOp kernel);

}  // namespace spargo::compiler
