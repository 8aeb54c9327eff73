#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/PatternMatch.h"

namespace spargo::compiler {

/// A rewrite pattern: a reduction of plain numbers over a warp becomes shuffles among the lanes
/// that exist. MLIR's own reads 32 lanes, also in a block's last warp.
mlir::LogicalResult reduceOverLiveLanes(mlir::gpu::SubgroupReduceOp op,
                                        mlir::PatternRewriter& rewriter);

}  // namespace spargo::compiler
