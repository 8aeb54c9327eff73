// LLVM's optimisation of the host's code.
#pragma once

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace spargo::compiler {

/// At the highest level, but for functions that do little else than call the runtime.
void optimise(llvm::Module& module, llvm::TargetMachine& machine);

}  // namespace spargo::compiler
