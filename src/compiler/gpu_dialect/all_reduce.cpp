#include "compiler/gpu_dialect/all_reduce.h"

#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// A few lanes add up the warps' results, and all of them store to the buffer's first place, though
/// only the first lane is sure to have the total. This gives each the place that it read.
void keepLanesApart(Value buffer) {
  Value ownPlace;
  for (Operation* user : buffer.getUsers())
    if (auto load = dyn_cast<memref::LoadOp>(user);
        load && !matchPattern(load.getIndices().front(), m_Zero()))
      ownPlace = load.getIndices().front();
  for (Operation* user : buffer.getUsers())
    if (auto store = dyn_cast<memref::StoreOp>(user);
        store && ownPlace && matchPattern(store.getIndices().front(), m_Zero()))
      store.getIndicesMutable()[0].set(ownPlace);
}

/// The lowering adds blocks, which the regions of scf's ops cannot hold.
LogicalResult flattenControlFlow(gpu::GPUFuncOp kernel) {
  RewritePatternSet patterns(kernel.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  return applyPatternsGreedily(kernel, std::move(patterns));
}

}  // namespace

LogicalResult lowerAllReduces(gpu::GPUFuncOp kernel) {
  bool isNested = false;
  kernel.walk([&](gpu::AllReduceOp op) {
    isNested |= op->getParentOp() != kernel;
    // In a loop, the next round would overwrite a total that slow warps have yet to read.
    OpBuilder builder(op->getNextNode());
    gpu::BarrierOp::create(builder, op.getLoc());
  });
  if (isNested && failed(flattenControlFlow(kernel)))
    return failure();
  const unsigned ownBuffers = kernel.getNumWorkgroupAttributions();
  RewritePatternSet patterns(kernel.getContext());
  populateGpuAllReducePatterns(patterns);
  if (failed(applyOpPatternsGreedily({kernel}, std::move(patterns))))
    return failure();
  llvm::for_each(kernel.getWorkgroupAttributions().drop_front(ownBuffers), keepLanesApart);
  return success();
}

}  // namespace spargo::compiler
