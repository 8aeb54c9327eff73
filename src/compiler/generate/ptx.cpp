#include "compiler/generate/ptx.h"

#include "compiler/generate/libdevice.h"
#include "compiler/passes.h"
#include "compiler/registry.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Target/LLVMIR/Export.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

constexpr StringLiteral kPtxVersion = "+ptx80";

std::unique_ptr<llvm::TargetMachine> createMachine(StringRef chip) {
  initializeBackEnds();
  const llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string unused;  // The back end is linked in.
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, unused)
          ->createTargetMachine(triple, chip, kPtxVersion, {}, std::nullopt));
}

}  // namespace

void addDeviceLowering(OpPassManager& passes) {
  OpPassManager& device = passes.nest<gpu::GPUModuleOp>();
  device.addPass(memref::createExpandStridedMetadataPass());
  device.addPass(createLowerAffinePass());
  device.addPass(createExpandMath());
  device.addPass(createConvertComplexToStandardPass());
  device.addPass(createSCFToControlFlowPass());
  device.addPass(createConvertGpuOpsToNVVMOps());
  // For what libdevice has no function.
  device.addPass(createConvertMathToLLVMPass());
  device.addPass(createReconcileUnrealizedCastsPass());
}

FailureOr<std::string> emitPtx(gpu::GPUModuleOp module, StringRef chip) {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> code = translateModuleToLLVMIR(module, context);
  if (!code)
    return failure();
  const std::unique_ptr<llvm::TargetMachine> machine = createMachine(chip);
  code->setTargetTriple(machine->getTargetTriple());
  code->setDataLayout(machine->createDataLayout());

  llvm::Error error = linkLibdevice(*code);
  if (!error)
    error = makeOptimizingTransformer(/*optLevel=*/2, /*sizeLevel=*/0, machine.get())(code.get());
  if (error)
    return module.emitError(llvm::toString(std::move(error)));

  SmallString<0> ptx;
  llvm::raw_svector_ostream out(ptx);
  llvm::legacy::PassManager emitter;
  if (machine->addPassesToEmitFile(emitter, out, nullptr, llvm::CodeGenFileType::AssemblyFile))
    return module.emitError("this build of LLVM cannot emit PTX");
  emitter.run(*code);
  return ptx.str().str();
}

}  // namespace spargo::compiler
