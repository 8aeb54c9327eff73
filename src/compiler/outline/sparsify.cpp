#include "compiler/outline/host_kernel.h"
#include "compiler/passes.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/SparseTensor/Transforms/Passes.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_SPARSIFY
#include "compiler/passes.h.inc"

namespace {

OpPassManager kernelPasses() {
  OpPassManager passes(ModuleOp::getOperationName());
  const SparsificationOptions serial(SparseParallelizationStrategy::kNone, /*enableRT=*/false);
  passes.addPass(createSparsificationAndBufferizationPass(
      getBufferizationOptionsForSparsification(/*analysisOnly=*/false), serial,
      /*createSparseDeallocs=*/true, /*enableRuntimeLibrary=*/false,
      /*enableBufferInitialization=*/false, /*vectorLength=*/0, /*enableVLAVectorization=*/false,
      /*enableSIMDIndex32=*/false, /*enableGPULibgen=*/false, serial.sparseEmitStrategy,
      serial.parallelizationStrategy));
  passes.addPass(createStorageSpecifierToLLVMPass());
  passes.addPass(createCanonicalizerPass());
  return passes;
}

/// Declares the module's symbols that the kernel uses, and returns the declarations.
SmallVector<Operation*> declareUsedSymbols(ModuleOp module, func::FuncOp kernel) {
  SmallVector<Operation*> declarations;
  auto alone = kernel->getParentOfType<ModuleOp>();
  const auto uses = SymbolTable::getSymbolUses(kernel);
  for (const SymbolTable::SymbolUse& use : *uses) {
    const StringAttr name = use.getSymbolRef().getRootReference();
    if (alone.lookupSymbol(name))
      continue;
    declarations.push_back(module.lookupSymbol(name)->cloneWithoutRegions());
    SymbolTable::setSymbolVisibility(declarations.back(), SymbolTable::Visibility::Private);
    alone.push_back(declarations.back());
  }
  return declarations;
}

bool hasTensors(ModuleOp module) {
  return module
      .walk([](Operation* op) {
        return llvm::any_of(op->getResultTypes(), isTensor) ? WalkResult::interrupt()
                                                            : WalkResult::advance();
      })
      .wasInterrupted();
}

struct Sparsify : impl::SparsifyBase<Sparsify> {
  void getDependentDialects(DialectRegistry& registry) const override {
    SparsifyBase::getDependentDialects(registry);
    kernelPasses().getDependentDialects(registry);
  }

  LogicalResult sparsify(func::FuncOp kernel, OpPassManager& passes) {
    const std::string name = kernel.getName().str();
    const Location location = kernel.getLoc();
    const OperationName outlined = kernel.front().getTerminator()->getPrevNode()->getName();
    auto builder = OpBuilder::atBlockEnd(getOperation().getBody());
    const OwningOpRef<ModuleOp> alone = ModuleOp::create(builder, location);
    Block& body = *alone.get().getBody();
    kernel->moveBefore(&body, body.end());
    kernel->removeAttr(kHostKernelAttr);
    const SmallVector<Operation*> declarations = declareUsedSymbols(getOperation(), kernel);

    if (failed(runPipeline(passes, *alone)) || hasTensors(*alone))
      return emitError(location) << "unsupported: MLIR cannot turn this '" << outlined
                                 << "' into loops";

    // Helpers such as the sparsifier's sorts have the same names in every kernel.
    SymbolTable symbols(*alone);
    for (Operation& symbol : body) {
      const StringRef own = SymbolTable::getSymbolName(&symbol);
      if (own != name && !llvm::is_contained(declarations, &symbol) &&
          failed(symbols.rename(&symbol, (name + "." + own).str())))
        return failure();
    }
    for (Operation& symbol : llvm::make_early_inc_range(body))
      if (!llvm::is_contained(declarations, &symbol))
        symbol.moveBefore(*alone);
    return success();
  }

  void runOnOperation() override {
    OpPassManager passes = kernelPasses();
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (function->hasAttr(kHostKernelAttr) && failed(sparsify(function, passes)))
        return signalPassFailure();
  }
};

}  // namespace
}  // namespace spargo::compiler
