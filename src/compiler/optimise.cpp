#include "compiler/optimise.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"

namespace spargo::compiler {
namespace {

/// Optimising a long run of calls into the runtime, or one call of very many values, gains nothing
/// and takes more than linear time.
bool isMostlyCalls(const llvm::Function& function) {
  constexpr unsigned kMany = 256;
  unsigned operations = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(function))
    if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
      const llvm::StringRef callee = call->getCalledOperand()->getName();
      operations += callee == "spargoLaunch" || callee == "spargoRun";
      const unsigned results = call->getType()->getNumContainedTypes();
      if (operations > kMany || call->arg_size() + results > kMany)
        return true;
    }
  return false;
}

void leaveUnoptimised(llvm::Function& function) {
  function.addFnAttr(llvm::Attribute::NoInline);
  function.addFnAttr(llvm::Attribute::OptimizeNone);
  // Register allocation takes quadratic time within one block.
  constexpr int kLongestBlock = 400;
  llvm::SmallVector<llvm::Instruction*> cuts;
  int length = 0;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    // Only the first block's allocas are part of the frame.
    length = instruction.isTerminator() || llvm::isa<llvm::AllocaInst, llvm::PHINode>(instruction)
                 ? 0
                 : length + 1;
    if (length > 0 && length % kLongestBlock == 0)
      cuts.push_back(&instruction);
  }
  for (llvm::Instruction* cut : llvm::reverse(cuts))
    cut->getParent()->splitBasicBlock(cut);
}

}  // namespace

void optimise(llvm::Module& module, llvm::TargetMachine& machine) {
  for (llvm::Function& function : module)
    if (isMostlyCalls(function))
      leaveUnoptimised(function);

  // MLIR's own helper for this leaves out the part that heeds `optnone`.
  llvm::PassInstrumentationCallbacks callbacks;
  llvm::OptNoneInstrumentation skipping(/*DebugLogging=*/false);
  skipping.registerCallbacks(callbacks);
  llvm::PipelineTuningOptions tuning;
  tuning.SLPVectorization = true;
  llvm::PassBuilder passes(&machine, tuning, std::nullopt, &callbacks);

  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;
  passes.registerLoopAnalyses(loops);
  passes.registerFunctionAnalyses(functions);
  passes.registerCGSCCAnalyses(callGraph);
  passes.registerModuleAnalyses(modules);
  passes.crossRegisterProxies(loops, functions, callGraph, modules);
  passes.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O3).run(module, modules);
}

}  // namespace spargo::compiler
