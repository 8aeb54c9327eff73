#include "compiler/dialect/size_checks.h"
#include "compiler/outline/host_kernel.h"
#include "compiler/outline/sparse_loops.h"
#include "compiler/passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SparseTensor/Transforms/Passes.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_OUTLINE
#include "compiler/passes.h.inc"

namespace {

/// Whether the runtime, or a view of the tensor's storage, serves this op.
bool isServedDirectly(Operation* op) {
  using namespace sparse_tensor;
  if (isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp>(op))
    return !isSparse(op->getOperand(0).getType()) && !isSparse(op->getResult(0).getType());
  return isa<tensor::CastOp, tensor::DimOp, tensor::EmptyOp, tensor::ExtractOp, tensor::InsertOp,
             tensor::RankOp, AssembleOp, LvlOp, NewOp, NumberOfEntriesOp, OutOp,
             ToCoordinatesBufferOp, ToCoordinatesOp, ToPositionsOp, ToValuesOp>(op);
}

bool needsHostKernel(Operation* op) {
  const auto hasOnly = [&](auto predicate) {
    return llvm::all_of(op->getOperandTypes(), predicate) &&
           llvm::all_of(op->getResultTypes(), predicate);
  };
  return (isa<linalg::LinalgDialect, tensor::TensorDialect, sparse_tensor::SparseTensorDialect>(
              op->getDialect()) ||
          isa<scf::ForallOp, vector::GatherOp, vector::ScatterOp>(op)) &&
         !hasOnly(std::not_fn(isTensor)) &&
         hasOnly(std::not_fn(llvm::IsaPred<UnrankedTensorType>)) && !isServedDirectly(op);
}

SmallVector<Operation*> opsForHostKernels(ModuleOp module) {
  SmallVector<Operation*> ops;
  module.walk<WalkOrder::PreOrder>([&](Operation* op) {
    if (isa<SpargoDialect>(op->getDialect()) || op->hasAttr(kHostKernelAttr))
      return WalkResult::skip();
    if (!needsHostKernel(op))
      return WalkResult::advance();
    ops.push_back(op);
    return WalkResult::skip();
  });
  return ops;
}

/// A slice's first and last elements must lie within the whole, unless it has none.
void buildSliceChecks(OpBuilder& builder, OffsetSizeAndStrideOpInterface slice, Value whole) {
  const Location location = slice.getLoc();
  const auto values = [&](ArrayRef<OpFoldResult> mixed) {
    return getValueOrCreateConstantIndexOp(builder, location, mixed);
  };
  const auto offsets = values(slice.getMixedOffsets());
  const auto sizes = values(slice.getMixedSizes());
  const auto strides = values(slice.getMixedStrides());
  const Value zero = arith::ConstantIndexOp::create(builder, location, 0);
  const Value one = arith::ConstantIndexOp::create(builder, location, 1);
  for (const auto [dimension, size] : llvm::enumerate(sizes)) {
    const OpBuilder::InsertionGuard guard(builder);
    const Value some =
        arith::CmpIOp::create(builder, location, arith::CmpIPredicate::ne, size, zero);
    builder.setInsertionPointToStart(scf::IfOp::create(builder, location, some).thenBlock());
    ArithBuilder arithmetic(builder, location);
    const Value limit = tensor::DimOp::create(builder, location, whole, dimension);
    const Value span = arithmetic.mul(arithmetic.sub(size, one), strides[dimension]);
    for (const Value index : {offsets[dimension], arithmetic.add(offsets[dimension], span)})
      CheckIndexOp::create(builder, location, index, limit);
  }
}

void buildChecks(Operation* op) {
  OpBuilder builder(op);
  if (auto loops = dyn_cast<linalg::LinalgOp>(op))
    buildSizeChecks(builder, loops);
  else if (auto extract = dyn_cast<tensor::ExtractSliceOp>(op))
    buildSliceChecks(builder, extract, extract.getSource());
  else if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
    buildSliceChecks(builder, insert, insert.getDest());
}

void outline(Operation* op, SymbolTable& symbols) {
  HostKernel kernel = buildHostKernel(op);
  kernel.function.setPrivate();
  symbols.insert(kernel.function);
  OpBuilder builder(op);
  const auto reason = op->getAttrOfType<StringAttr>(kReasonAttr);
  auto call = HostCallOp::create(
      builder, op->getLoc(), op->getResultTypes(), kernel.function.getName(), kernel.inputs,
      kernel.written,
      reason ? reason.str()
             : ("there is no device kernel for " + op->getName().getStringRef()).str());
  op->replaceAllUsesWith(call);
  op->erase();
}

struct Outline : impl::OutlineBase<Outline> {
  static OpPassManager trialPasses() {
    OpPassManager passes(ModuleOp::getOperationName());
    passes.addPass(createPreSparsificationRewritePass());
    passes.addPass(createSparseReinterpretMapPass(ReinterpretMapScope::kGenericOnly));
    passes.addPass(createSparsificationPass());
    return passes;
  }

  void getDependentDialects(DialectRegistry& registry) const override {
    OutlineBase::getDependentDialects(registry);
    trialPasses().getDependentDialects(registry);
  }

  bool sparsifierAccepts(linalg::GenericOp op) {
    auto builder = OpBuilder::atBlockEnd(getOperation().getBody());
    const OwningOpRef<ModuleOp> trial = ModuleOp::create(builder, op.getLoc());
    trial.get().push_back(buildHostKernel(op).function);
    const ScopedDiagnosticHandler silence(&getContext(), [](Diagnostic&) { return success(); });
    OpPassManager passes = trialPasses();
    const auto stopAtSparse = [](linalg::LinalgOp left) {
      return llvm::any_of(left->getOperandTypes(), isSparse) ? WalkResult::interrupt()
                                                             : WalkResult::advance();
    };
    return succeeded(runPipeline(passes, *trial)) &&
           !trial.get().walk(stopAtSparse).wasInterrupted();
  }

  void runOnOperation() override {
    for (Operation* op : opsForHostKernels(getOperation())) {
      buildChecks(op);
      if (auto generic = dyn_cast<linalg::GenericOp>(op);
          generic && failed(prepareForSparsifier(
                         generic, [&](auto candidate) { return sparsifierAccepts(candidate); })))
        return signalPassFailure();
    }
    SymbolTable symbols(getOperation());
    for (Operation* op : opsForHostKernels(getOperation()))
      outline(op, symbols);
  }
};

}  // namespace
}  // namespace spargo::compiler
