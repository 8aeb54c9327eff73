#include "compiler/analysis/memref_usage.h"
#include "compiler/passes.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_ISOLATEWRITTEN
#include "compiler/passes.h.inc"

namespace {

bool givesView(Operation* op) {
  return isa<sparse_tensor::ToCoordinatesBufferOp, sparse_tensor::ToCoordinatesOp,
             sparse_tensor::ToPositionsOp, sparse_tensor::ToValuesOp>(op);
}

/// The tensor as it is now, under a handle of its own. The retain has side effects, so no pass
/// moves the snapshot or takes it for another.
Value snapshot(OpBuilder& builder, Location location, Value tensor) {
  return ConvertOp::create(builder, location, tensor.getType(),
                           RetainOp::create(builder, location, tensor));
}

/// Such a body can hold no snapshot.
bool hasKernelBody(Operation* op) {
  return isa<linalg::LinalgOp, tensor::GenerateOp, tensor::PadOp>(op);
}

SmallVector<OpOperand*> usesOf(Value value) {
  return llvm::to_vector(llvm::make_pointer_range(value.getUses()));
}

void snapshotAtEachUse(Value tensor) {
  for (OpOperand* use : usesOf(tensor)) {
    Operation* user = use->getOwner();
    Operation* anchor = user;
    for (Operation* outer = user; outer->getParentRegion() != tensor.getParentRegion();) {
      outer = outer->getParentOp();
      if (hasKernelBody(outer))
        anchor = outer;
    }
    OpBuilder builder(anchor);
    if (isa<tensor::CastOp>(user))
      snapshotAtEachUse(user->getResult(0));
    else if (!givesView(user) && !isa<bufferization::DeallocTensorOp, tensor::DimOp>(user))
      use->set(snapshot(builder, user->getLoc(), tensor));
  }
}

/// MLIR would merge two buffers of equal tensors, or give back the memref that a tensor came from.
void isolateBuffer(bufferization::ToBufferOp op) {
  for (Operation* outer = op; outer; outer = outer->getParentOp())
    if (hasKernelBody(outer))
      return;
  const Value tensor = withoutCasts(op.getTensor());
  const bool written = !op.getReadOnly() && usageOf(op->getResult(0)).written;
  if (!isa<RankedTensorType>(tensor.getType()) ||
      !(written || tensor.getDefiningOp<bufferization::ToTensorOp>()))
    return;
  OpBuilder builder(op);
  op.getTensorMutable().set(builder.createOrFold<tensor::CastOp>(
      op.getLoc(), op.getTensor().getType(), snapshot(builder, op.getLoc(), tensor)));
}

struct IsolateWritten : impl::IsolateWrittenBase<IsolateWritten> {
  void runOnOperation() override {
    getOperation().walk(isolateBuffer);
    SetVector<Value> written;
    getOperation().walk([&](Operation* op) {
      if (givesView(op) && usageOf(op->getResult(0)).written)
        written.insert(withoutCasts(op->getOperand(0)));
    });
    OpBuilder builder(&getContext());
    for (const Value tensor : written) {
      const SmallVector<OpOperand*> uses = usesOf(tensor);
      builder.setInsertionPointAfterValue(tensor);
      const Value own = snapshot(builder, tensor.getLoc(), tensor);
      for (OpOperand* use : uses)
        use->set(own);
      snapshotAtEachUse(own);
    }
  }
};

}  // namespace
}  // namespace spargo::compiler
