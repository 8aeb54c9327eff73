#include "compiler/generate/names.h"
#include "compiler/gpu_dialect/all_reduce.h"
#include "compiler/gpu_dialect/warp_reduce.h"
#include "compiler/passes.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "spargo/abi_kernels.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_PREPAREGPU
#include "compiler/passes.h.inc"

namespace {

/// Whether MLIR's lowering takes the op only as asynchronous with exactly one dependency.
bool needsOneDependency(gpu::AsyncOpInterface op) {
  if (auto alloc = dyn_cast<gpu::AllocOp>(*op))
    return !alloc.getHostShared();
  if (isa<gpu::LaunchFuncOp>(op))
    return op.getAsyncToken() || !op.getAsyncDependencies().empty();
  return !isa<gpu::WaitOp>(op);
}

/// Replaces the op's dependencies, which lead its operands, by one.
void dependOn(gpu::AsyncOpInterface op, Value token) {
  const size_t count = op.getAsyncDependencies().size();
  op->setOperands(0, count, token);
  constexpr StringLiteral kSegments = "operandSegmentSizes";
  if (const auto segments = op->getAttrOfType<DenseI32ArrayAttr>(kSegments)) {
    SmallVector<int32_t> sizes(segments.asArrayRef());
    sizes.front() = 1;
    op->setAttr(kSegments, DenseI32ArrayAttr::get(op.getContext(), sizes));
  }
}

void giveOneDependency(gpu::AsyncOpInterface op) {
  OpBuilder builder(op);
  const Type token = gpu::AsyncTokenType::get(op.getContext());
  if (op.getAsyncDependencies().size() != 1)
    dependOn(
        op,
        gpu::WaitOp::create(builder, op.getLoc(), token, op.getAsyncDependencies()).getResult(0));
  if (op.getAsyncToken())
    return;

  OperationState state(op.getLoc(), op->getName(), op->getOperands(), op->getResultTypes(),
                       op->getAttrs());
  state.addTypes(token);
  Operation* started = builder.create(state);
  gpu::WaitOp::create(builder, op.getLoc(), Type(), started->getResults().back());
  op->replaceAllUsesWith(started->getResults().drop_back());
  op->erase();
}

struct PrepareGpu : impl::PrepareGpuBase<PrepareGpu> {
  void runOnOperation() override {
    getOperation().walk([](gpu::AsyncOpInterface op) {
      if (needsOneDependency(op))
        giveOneDependency(op);
    });

    RewritePatternSet patterns(&getContext());
    patterns.add(reduceOverLiveLanes, /*benefit=*/2);
    populateGpuGlobalIdPatterns(patterns);
    populateGpuShufflePatterns(patterns);
    populateGpuLowerSubgroupReduceToShufflePatterns(patterns, kSpargoWarpLanes,
                                                    /*shuffleBitwidth=*/64);
    populateGpuLowerClusteredSubgroupReduceToShufflePatterns(patterns, kSpargoWarpLanes, 64);
    const FrozenRewritePatternSet frozen(std::move(patterns));
    for (auto kernels : getOperation().getOps<gpu::GPUModuleOp>()) {
      if (kernels.getName() == kDeviceCodeName)
        continue;
      for (auto kernel : kernels.getOps<gpu::GPUFuncOp>())
        if (failed(lowerAllReduces(kernel)))
          return signalPassFailure();
      if (failed(applyPatternsGreedily(kernels, frozen)))
        return signalPassFailure();
    }
  }
};

}  // namespace
}  // namespace spargo::compiler
