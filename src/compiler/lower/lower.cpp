#include "compiler/abi_types.h"
#include "compiler/generate/names.h"
#include "compiler/lower/guards.h"
#include "compiler/lower/lowerings.h"
#include "compiler/lower/resources.h"
#include "compiler/lower/runtime_calls.h"
#include "compiler/passes.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_LOWER
#include "compiler/passes.h.inc"

namespace {

bool touchesTensors(Operation* op) {
  return llvm::any_of(op->getOperandTypes(), isTensor) ||
         llvm::any_of(op->getResultTypes(), isTensor);
}

/// Ops that pass a handle on as they would any other value.
bool onlyForwards(Operation* op) {
  return isa<func::CallOp, func::ReturnOp, scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp,
             scf::ExecuteRegionOp, scf::YieldOp, scf::ConditionOp, BranchOpInterface>(op);
}

LogicalResult passExecution(ModuleOp module, ArrayRef<func::FuncOp> functions) {
  const Type pointer = LLVM::LLVMPointerType::get(module.getContext());
  for (func::FuncOp function : functions) {
    if (failed(function.insertArgument(0, pointer, nullptr, function.getLoc())))
      return failure();
    function->setAttr(kExecutesAttr, UnitAttr::get(module.getContext()));
    function->removeAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName());
  }
  const SymbolTable symbols(module);
  for (func::FuncOp caller : functions) {
    const WalkResult walked = caller.walk([&](Operation* op) -> WalkResult {
      if (isa<func::ConstantOp>(op))
        return op->emitError("unsupported: a function used as a value; call it by name");
      if (auto call = dyn_cast<func::CallOp>(op);
          call && !symbols.lookup<func::FuncOp>(call.getCallee()).isExternal())
        op->insertOperands(0, caller.getArgument(0));
      return success();
    });
    if (walked.wasInterrupted())
      return failure();
  }
  return success();
}

LogicalResult lowerOps(func::FuncOp function, const Lowerings& lowerings, SymbolTable& symbols) {
  SmallVector<Operation*> ops;
  const WalkResult walked = function.walk<WalkOrder::PreOrder>([&](Operation* op) -> WalkResult {
    if (isa<RuntimeOp>(op) ||
        (lowerings.find(op) && (touchesTensors(op) || !isa<arith::ConstantOp>(op)))) {
      ops.push_back(op);
      return WalkResult::skip();
    }
    if (touchesTensors(op) && !onlyForwards(op))
      return op->emitError() << "unsupported: Spargo cannot run '" << op->getName()
                             << "' on these tensors";
    return success();
  });
  if (walked.wasInterrupted())
    return failure();
  for (Operation* op : ops) {
    AbiCalls abi(op, &symbols);
    op->replaceAllUsesWith(isa<RuntimeOp>(op) ? lowerRuntimeOp(op, abi)
                                              : (*lowerings.find(op))(op, abi));
    op->erase();
  }
  return success();
}

void turnTensorsIntoPointers(func::FuncOp function) {
  const auto lowered = [&](Type type) {
    return isTensor(type) ? LLVM::LLVMPointerType::get(type.getContext()) : type;
  };
  const auto retype = [&](ValueRange values) {
    for (Value value : values)
      value.setType(lowered(value.getType()));
  };
  function.walk([&](Block* block) { retype(block->getArguments()); });
  function.walk([&](Operation* op) {
    retype(op->getResults());
    if (isa<UnrealizedConversionCastOp>(op) &&
        llvm::equal(op->getOperandTypes(), op->getResultTypes())) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  });
  function.setType(
      function.getFunctionType().clone(llvm::map_to_vector(function.getArgumentTypes(), lowered),
                                       llvm::map_to_vector(function.getResultTypes(), lowered)));
}

SmallVector<func::FuncOp> definedFunctions(ModuleOp module) {
  return llvm::filter_to_vector(module.getOps<func::FuncOp>(), [](func::FuncOp function) {
    return !function.isExternal() && !function->hasAttr(kKernelHelperAttr);
  });
}

struct Lower : impl::LowerBase<Lower> {
  using LowerBase::LowerBase;

  void runOnOperation() override {
    Lowerings lowerings;
    addTensorLowerings(lowerings);
    addHostLowerings(lowerings);
    addKernelLowerings(lowerings);

    const SmallVector<func::FuncOp> functions = definedFunctions(getOperation());
    if (failed(checkResources(getOperation())) || failed(passExecution(getOperation(), functions)))
      return signalPassFailure();
    const FailureOr<SmallVector<StringRef>> imports = defineImports(getOperation());
    if (failed(imports))
      return signalPassFailure();
    llvm::for_each(functions, addGuards);
    SymbolTable symbols(getOperation());
    for (const func::FuncOp function : functions)
      if (failed(lowerOps(function, lowerings, symbols)))
        return signalPassFailure();
    for (func::FuncOp function : functions) {
      if (function.isPublic())
        addEntryPoint(function, transfer, *imports);
      function.removeArgAttrsAttr();
      function.removeResAttrsAttr();
      if (function.isPrivate())
        function->setAttr("llvm.linkage",
                          LLVM::LinkageAttr::get(&getContext(), LLVM::Linkage::Internal));
    }
    for (const func::FuncOp function : definedFunctions(getOperation()))
      turnTensorsIntoPointers(function);
  }
};

}  // namespace
}  // namespace spargo::compiler
