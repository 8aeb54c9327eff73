#include "compiler/analysis/memref_usage.h"
#include "compiler/checks/operand_checks.h"
#include "compiler/outline/host_kernel.h"
#include "compiler/passes.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensorStorageLayout.h"

using namespace mlir;
using sparse_tensor::SparseTensorFieldKind;

namespace spargo::compiler {

#define GEN_PASS_DEF_EXPOSESTORAGE
#include "compiler/passes.h.inc"

namespace {

BaseMemRefType memrefLike(Type tensor) {
  const auto type = cast<TensorType>(tensor);
  if (!type.hasRank())
    return UnrankedMemRefType::get(type.getElementType(), 0);
  return MemRefType::get(type.getShape(), type.getElementType());
}

bool isRankedAndDense(Type type) { return isa<RankedTensorType>(type) && !isSparse(type); }

/// Functions from outside, such as printMemrefF32, take memrefs where they declare dense tensors.
void passMemrefsToExternal(func::FuncOp function, ModuleOp module) {
  const auto lowered = [](Type type) -> Type {
    return isTensor(type) && !isSparse(type) ? memrefLike(type) : type;
  };
  const auto parameters = llvm::map_to_vector(function.getArgumentTypes(), lowered);
  if (function.getArgumentTypes() == ArrayRef(parameters))
    return;
  function.setType(function.getFunctionType().clone(parameters, function.getResultTypes()));
  module.walk([&](func::CallOp call) {
    if (call.getCallee() != function.getName())
      return;
    OpBuilder builder(call);
    for (auto [operand, type] : llvm::zip(call->getOpOperands(), parameters))
      if (operand.get().getType() != type)
        operand.set(bufferization::ToBufferOp::create(builder, call.getLoc(), type, operand.get()));
  });
}

class StorageExposer {
public:
  explicit StorageExposer(Operation* op) : op_(op), builder_(op->getLoc(), op) {}

  void expose(tensor::ExtractOp op) {
    const Value view = viewForRead(op.getTensor());
    checkIndices(view, op.getIndices());
    replaceBy(memref::LoadOp::create(builder_, view, op.getIndices()));
  }

  void expose(vector::TransferReadOp op) {
    if (!isTensor(op.getBase().getType()))
      return;
    buildTransferChecks(op);
    op.getBaseMutable().set(viewForRead(op.getBase()));
  }

  void expose(tensor::InsertOp op) {
    if (isSparse(op.getType()))
      return checkIndices(op.getDest(), op.getIndices());
    replaceBy(updated(op.getDest(), [&](Value view) {
      checkIndices(view, op.getIndices());
      memref::StoreOp::create(builder_, op.getScalar(), view, op.getIndices());
    }));
  }

  void expose(vector::TransferWriteOp op) {
    if (!isRankedAndDense(op.getBase().getType()))
      return;
    buildTransferChecks(op);
    replaceBy(updated(op.getBase(), [&](Value view) {
      vector::TransferWriteOp::create(builder_, op.getVector(), view, op.getIndices(),
                                      op.getPermutationMapAttr(), op.getMask(), op.getInBounds());
    }));
  }

  void expose(bufferization::ToTensorOp op) {
    if (!isRankedAndDense(op.getType()))
      return;
    const Value empty =
        tensor::EmptyOp::create(builder_, op.getType(), dynamicSizes(op.getBuffer()));
    replaceBy(updated(empty,
                      [&](Value view) { memref::CopyOp::create(builder_, op.getBuffer(), view); }));
  }

  void expose(bufferization::MaterializeInDestinationOp op) {
    if (!isRankedAndDense(op.getSource().getType()))
      return;
    for (const int64_t dimension : llvm::seq(op.getSource().getType().getRank()))
      CheckSizeOp::create(builder_, sizeOf(op.getSource(), dimension),
                          "dimension " + std::to_string(dimension) + " of the source",
                          sizeOf(op.getDest(), dimension), "that of the destination");
    memref::CopyOp::create(builder_, viewForRead(op.getSource()), op.getDest());
    op.erase();
  }

  void expose(bufferization::ToBufferOp op) {
    Value source = op.getTensor();
    if (isa<UnrankedTensorType>(source.getType()))
      source = withoutCasts(source);
    if (!isRankedAndDense(source.getType()))
      return;
    const MemrefUsage usage = usageOf(op->getResult(0));
    if (op.getReadOnly() || !usage.written)
      return replaceByCast(lastingView(source, memrefLike(source.getType()), 0, usage, false));

    const Value view = viewForRead(source);
    const Value copy =
        memref::AllocOp::create(builder_, cast<MemRefType>(view.getType()), dynamicSizes(view));
    memref::CopyOp::create(builder_, view, copy);
    if (!usage.escapes && !usage.freed) {
      OpBuilder after = builderAfter(usage.last);
      memref::DeallocOp::create(after, op.getLoc(), copy);
    }
    replaceByCast(copy);
  }

  void expose(sparse_tensor::ToValuesOp) { exposeArray(SparseTensorFieldKind::ValMemRef, {}); }

  void expose(sparse_tensor::ToPositionsOp op) {
    exposeArray(SparseTensorFieldKind::PosMemRef, op.getLevel());
  }

  void expose(sparse_tensor::ToCoordinatesOp op) {
    exposeArray(SparseTensorFieldKind::CrdMemRef, op.getLevel());
  }

  void expose(sparse_tensor::ToCoordinatesBufferOp op) {
    exposeArray(SparseTensorFieldKind::CrdMemRef,
                sparse_tensor::getSparseTensorType(op.getTensor()).getAoSCOOStart());
  }

private:
  static OpBuilder builderAfter(Operation* op) {
    return {op->getBlock(), std::next(op->getIterator())};
  }

  static void keepAliveAfter(Operation* op, Value tensor) {
    OpBuilder after = builderAfter(op);
    KeepAliveOp::create(after, op->getLoc(), tensor);
  }

  void replaceBy(Value value) {
    op_->getResult(0).replaceAllUsesWith(value);
    op_->erase();
  }

  void replaceByCast(Value memref) {
    const Type type = op_->getResult(0).getType();
    replaceBy(memref.getType() == type ? memref : memref::CastOp::create(builder_, type, memref));
  }

  Value sizeOf(Value shaped, int64_t dimension) {
    if (isTensor(shaped.getType()))
      return tensor::DimOp::create(builder_, shaped, dimension);
    return memref::DimOp::create(builder_, shaped, dimension);
  }

  SmallVector<Value> dynamicSizes(Value memref) {
    SmallVector<Value> sizes;
    for (const auto [dimension, size] :
         llvm::enumerate(cast<ShapedType>(memref.getType()).getShape()))
      if (ShapedType::isDynamic(size))
        sizes.push_back(sizeOf(memref, static_cast<int64_t>(dimension)));
    return sizes;
  }

  void checkIndices(Value shaped, ValueRange indices) {
    for (const auto [dimension, index] : llvm::enumerate(indices))
      CheckIndexOp::create(builder_, index, sizeOf(shaped, static_cast<int64_t>(dimension)));
  }

  /// A view for this op alone. It is taken outside the loops in which the tensor does not change.
  Value viewForRead(Value tensor) {
    Operation* anchor = op_;
    for (Operation* outer = op_; outer->getParentRegion() != tensor.getParentRegion();) {
      outer = outer->getParentOp();
      if (isa<LoopLikeOpInterface, vector::MaskOp>(outer))
        anchor = outer;
    }
    OpBuilder before(anchor);
    keepAliveAfter(anchor, tensor);
    return ViewOp::create(before, op_->getLoc(), memrefLike(tensor.getType()), tensor, 0);
  }

  Value lastingView(Value tensor, Type type, unsigned array, const MemrefUsage& usage,
                    bool writable) {
    if (!usage.escapes)
      keepAliveAfter(usage.last, tensor);
    return ViewOp::create(builder_, type, tensor, array, writable, usage.escapes);
  }

  Value updated(Value tensor, function_ref<void(Value view)> write) {
    auto update =
        UpdateOp::create(builder_, tensor.getType(), memrefLike(tensor.getType()), tensor);
    write(update.getView());
    KeepAliveOp::create(builder_, update.getResult());
    return update.getResult();
  }

  void exposeArray(SparseTensorFieldKind kind, std::optional<sparse_tensor::Level> level) {
    const Value tensor = op_->getOperand(0);
    const sparse_tensor::SparseTensorType type = sparse_tensor::getSparseTensorType(tensor);
    const auto [array, stride] =
        sparse_tensor::StorageLayout(type).getFieldIndexAndStride(kind, level);
    if (array >= sparse_tensor::getNumDataFieldsFromEncoding(type.getEncoding()))
      return;  // The level has no such array, which the stage `lower` reports.
    const MemrefUsage usage = usageOf(op_->getResult(0));
    const Type item = cast<MemRefType>(op_->getResult(0).getType()).getElementType();
    Value view = lastingView(tensor, MemRefType::get(ShapedType::kDynamic, item), array, usage,
                             usage.written);
    if (stride > 1 && isa<sparse_tensor::ToCoordinatesOp>(op_)) {
      const Value step = arith::ConstantIndexOp::create(builder_, stride);
      const Value first = arith::ConstantIndexOp::create(builder_, *level - type.getAoSCOOStart());
      const Value count = arith::DivUIOp::create(builder_, sizeOf(view, 0), step);
      view = memref::SubViewOp::create(builder_, view, ValueRange(first), ValueRange(count),
                                       ValueRange(step));
    }
    replaceByCast(view);
  }

  Operation* op_;
  ImplicitLocOpBuilder builder_;
};

template <typename... Ops>
void exposeEach(func::FuncOp function) {
  SmallVector<Operation*> ops;
  function.walk<WalkOrder::PreOrder>([&](Operation* op) {
    if (isa<Ops...>(op))
      ops.push_back(op);
    return isa<SpargoDialect>(op->getDialect()) ? WalkResult::skip() : WalkResult::advance();
  });
  for (Operation* op : ops)
    llvm::TypeSwitch<Operation*>(op).Case<Ops...>(
        [&](auto known) { StorageExposer(op).expose(known); });
}

struct ExposeStorage : impl::ExposeStorageBase<ExposeStorage> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.isExternal())
        passMemrefsToExternal(function, getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function->hasAttr(kHostKernelAttr))
        continue;
      // These come first, as they add the last uses of the memrefs that the others give out.
      exposeEach<bufferization::MaterializeInDestinationOp, bufferization::ToTensorOp,
                 tensor::ExtractOp, tensor::InsertOp, vector::TransferReadOp,
                 vector::TransferWriteOp>(function);
      exposeEach<bufferization::ToBufferOp, sparse_tensor::ToCoordinatesBufferOp,
                 sparse_tensor::ToCoordinatesOp, sparse_tensor::ToPositionsOp,
                 sparse_tensor::ToValuesOp>(function);
    }
  }
};

}  // namespace
}  // namespace spargo::compiler
