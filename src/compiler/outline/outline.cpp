#include "compiler/checks/operand_checks.h"
#include "compiler/outline/host_kernel.h"
#include "compiler/outline/sparse_loops.h"
#include "compiler/passes.h"
#include "mlir/Dialect/SparseTensor/Transforms/Passes.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_OUTLINE
#include "compiler/passes.h.inc"

namespace {

/// Whether the runtime, or a view of the tensor's storage, serves this op.
bool isServedDirectly(Operation* op) {
  using namespace sparse_tensor;
  return isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::DimOp, tensor::EmptyOp,
             tensor::ExpandShapeOp, tensor::ExtractOp, tensor::InsertOp, tensor::RankOp, AssembleOp,
             LvlOp, NewOp, NumberOfEntriesOp, OutOp, ToCoordinatesBufferOp, ToCoordinatesOp,
             ToPositionsOp, ToValuesOp>(op);
}

/// The sparsifier makes these for itself, and they mean nothing apart from the ops around them.
bool isInternalToSparsifier(Operation* op) {
  using namespace sparse_tensor;
  return isa<CoIterateOp, CompressOp, ExpandOp, ExtractIterSpaceOp, ExtractValOp, IterateOp>(op);
}

bool needsHostKernel(Operation* op) {
  const auto hasOnly = [&](auto predicate) {
    return llvm::all_of(op->getOperandTypes(), predicate) &&
           llvm::all_of(op->getResultTypes(), predicate);
  };
  return (isa<linalg::LinalgDialect, tensor::TensorDialect, sparse_tensor::SparseTensorDialect>(
              op->getDialect()) ||
          isa<vector::GatherOp, vector::ScatterOp>(op)) &&
         !hasOnly(std::not_fn(isTensor)) &&
         hasOnly(std::not_fn(llvm::IsaPred<UnrankedTensorType>)) && !isServedDirectly(op) &&
         !isInternalToSparsifier(op);
}

/// MLIR would read such an op's sparse arrays as if they were dense.
bool hasNoSparseLoops(Operation* op) {
  return !isa<linalg::GenericOp>(op) &&
         !isa<sparse_tensor::SparseTensorDialect>(op->getDialect()) &&
         (llvm::any_of(op->getOperandTypes(), isSparse) ||
          llvm::any_of(op->getResultTypes(), isSparse));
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

std::string reasonFor(Operation* op) {
  if (const auto reason = op->getAttrOfType<StringAttr>(kReasonAttr))
    return reason.str();
  if (isa<sparse_tensor::PrintOp>(op))
    return {};
  return ("there is no device kernel for " + op->getName().getStringRef()).str();
}

void outline(Operation* op, SymbolTable& symbols) {
  HostKernel kernel = buildHostKernel(op);
  kernel.function.setPrivate();
  symbols.insert(kernel.function);
  OpBuilder builder(op);
  auto call =
      HostCallOp::create(builder, op->getLoc(), op->getResultTypes(), kernel.function.getName(),
                         kernel.inputs, kernel.written, reasonFor(op));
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
      OpBuilder builder(op);
      buildOperandChecks(builder, op);
      if (hasNoSparseLoops(op))
        runOnDenseCopies(op);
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
