#include "compiler/generate/names.h"
#include "compiler/gpu_dialect/host_thread.h"
#include "compiler/lower/abi_calls.h"
#include "compiler/passes.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_LAUNCHONHOST
#include "compiler/passes.h.inc"

namespace {

/// The host has one kind of memory.
void forgetMemorySpaces(Operation* op) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](MemRefType type) {
    return MemRefType::get(type.getShape(), type.getElementType(), type.getLayout());
  });
  replacer.recursivelyReplaceElementsIn(op, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

bool isDeclaration(Operation* symbol) {
  if (auto global = dyn_cast<LLVM::GlobalOp>(symbol))
    return !global.getValueOrNull() && global.getInitializerRegion().empty() &&
           global.getLinkage() == LLVM::Linkage::External;
  if (auto global = dyn_cast<memref::GlobalOp>(symbol))
    return global.isExternal();
  return cast<FunctionOpInterface>(symbol).isExternal();
}

/// They might use what only a GPU has.
void eraseUncalledFunctions(gpu::GPUModuleOp kernels) {
  for (bool erased = true; std::exchange(erased, false);)
    for (func::FuncOp function : llvm::make_early_inc_range(kernels.getOps<func::FuncOp>()))
      if (function.symbolKnownUseEmpty(kernels)) {
        function.erase();
        erased = true;
      }
}

/// Gives the outer module the functions and globals that kernels use. Each module of kernels has
/// names of its own.
LogicalResult copyHelpers(gpu::GPUModuleOp kernels, SymbolTable& symbols) {
  eraseUncalledFunctions(kernels);
  const auto helpers = llvm::filter_to_vector(
      llvm::make_pointer_range(*kernels.getBody()),
      llvm::IsaPred<memref::GlobalOp, LLVM::GlobalOp, LLVM::LLVMFuncOp, func::FuncOp>);
  const auto isTaken = [&](Operation* helper) {
    return symbols.lookup(SymbolTable::getSymbolName(helper)) != nullptr;
  };
  SymbolTable own(kernels);
  for (Operation* helper : helpers)
    if (isTaken(helper) && !isDeclaration(helper) && failed(own.renameToUnique(helper, {&symbols})))
      return helper->emitError("cannot give this a name that the host's code lacks");
  for (Operation* helper : helpers) {
    if (failed(prepareHelperForHost(helper)))
      return failure();
    if (auto function = dyn_cast<func::FuncOp>(helper); function && !function.isExternal()) {
      function.setPrivate();
      function->setAttr(kKernelHelperAttr, UnitAttr::get(function.getContext()));
    }
    if (!isTaken(helper))
      symbols.insert(helper->clone());
  }
  return success();
}

void replaceLaunch(gpu::LaunchFuncOp launch, LLVM::LLVMFuncOp thread) {
  AbiCalls abi(launch);
  const auto wide = [&](Value size) -> Value {
    return size.getType().isInteger(32) ? arith::ExtSIOp::create(abi, abi.getI64Type(), size)
                                        : size;
  };
  const gpu::KernelDim3 grid = launch.getGridSizeOperandValues();
  const gpu::KernelDim3 block = launch.getBlockSizeOperandValues();
  const Value shared = launch.getDynamicSharedMemorySize();
  const Value shape =
      abi.onStack({wide(grid.x), wide(grid.y), wide(grid.z), wide(block.x), wide(block.y),
                   wide(block.z), shared ? wide(shared) : abi.i64(0)});
  const Value arguments[] = {LLVM::AddressOfOp::create(abi, thread),
                             abi.onStack(launch.getKernelOperands()), shape};
  const auto type = LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(abi.getContext()),
                                                SmallVector<Type>(3, abi.pointerType()));
  LLVM::CallOp::create(abi, abi.declare("spargoLaunchOnHost", type), arguments);
  // A device that is no GPU does all work at once, so the token has nothing to wait for.
  launch->replaceAllUsesWith(launch.getAsyncDependencies());
  launch.erase();
}

struct LaunchOnHost : impl::LaunchOnHostBase<LaunchOnHost> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    const auto handWritten = llvm::filter_to_vector(
        module.getOps<gpu::GPUModuleOp>(),
        [](gpu::GPUModuleOp kernels) { return kernels.getName() != kDeviceCodeName; });
    if (handWritten.empty())
      return;
    forgetMemorySpaces(module);
    SymbolTable symbols(module);
    for (const gpu::GPUModuleOp kernels : handWritten)
      if (failed(copyHelpers(kernels, symbols)))
        return signalPassFailure();

    SmallVector<gpu::LaunchFuncOp> launches;
    module.walk([&](gpu::LaunchFuncOp launch) { launches.push_back(launch); });
    DenseMap<Operation*, LLVM::LLVMFuncOp> threads;
    for (gpu::LaunchFuncOp launch : launches) {
      auto kernel = module.lookupSymbol<gpu::GPUFuncOp>(launch.getKernel());
      if (!kernel || launch.hasClusterSize()) {
        launch.emitError(
            "unsupported: this launch needs a GPU; run the program with --device cuda");
        return signalPassFailure();
      }
      LLVM::LLVMFuncOp& thread = threads[kernel];
      if (!thread)
        thread = buildHostThread(kernel, symbols);
      if (!thread)
        return signalPassFailure();
      replaceLaunch(launch, thread);
    }
    for (gpu::GPUModuleOp kernels : handWritten)
      kernels.erase();
  }
};

}  // namespace
}  // namespace spargo::compiler
