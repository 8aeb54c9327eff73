#include "compiler/lower/abi_calls.h"
#include "compiler/passes.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_FINALISE
#include "compiler/passes.h.inc"

namespace {

/// Memory that the execution owns is freed when the program fails, and can become a tensor's.
void allocateFromExecution(LLVM::CallOp call) {
  AbiCalls abi(call);
  if (call.getCallee() == "malloc")
    call.getResult().replaceAllUsesWith(
        abi.callHere("spargoAllocate", abi.pointerType(), call.getArgOperands()));
  else if (call.getCallee() == "free")
    abi.call("spargoFree", {}, call.getArgOperands());
  else
    return;
  call.erase();
}

struct Finalise : impl::FinaliseBase<Finalise> {
  void runOnOperation() override {
    for (auto function : llvm::to_vector(getOperation().getOps<LLVM::LLVMFuncOp>()))
      if (function->removeAttr(kExecutesAttr))
        function.walk(allocateFromExecution);

    // A cast that is left is only the sign of an op that is.
    const WalkResult walked = getOperation().walk([](Operation* op) -> WalkResult {
      if (isa<LLVM::LLVMDialect>(op->getDialect()) ||
          isa<ModuleOp, UnrealizedConversionCastOp, gpu::BinaryOp, gpu::LaunchFuncOp>(op))
        return success();
      return op->emitError() << "unsupported: Spargo cannot run '" << op->getName() << "' here";
    });
    if (walked.wasInterrupted())
      signalPassFailure();
  }
};

}  // namespace
}  // namespace spargo::compiler
