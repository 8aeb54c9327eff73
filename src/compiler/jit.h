#pragma once

#include <memory>

#include "mlir/IR/BuiltinOps.h"

namespace llvm::orc {
class LLJIT;
}

namespace spargo::compiler {

/// A module that the pipeline has finished, as machine code in this process. Its calls reach the
/// runtime, and whatever else the process has loaded. Failures are spargo::Error.
class Jit {
public:
  explicit Jit(mlir::ModuleOp module);
  /// From what toObject made of a module that has no constructors.
  explicit Jit(llvm::StringRef object);
  Jit(const Jit&) = delete;
  Jit& operator=(const Jit&) = delete;
  ~Jit();

  void* address(llvm::StringRef symbol);

  /// Runs the module's constructors, which load the kernels of a gpu.module, and its destructors.
  void initialize();
  void deinitialize();

private:
  Jit();

  std::unique_ptr<llvm::orc::LLJIT> engine_;
  std::string reported_;  ///< What the engine has said about a failure, besides that it failed.
};

/// The optimised LLVM IR that a Jit would run.
std::string toLlvmIr(mlir::ModuleOp module);

/// The module as a position-independent object file for a processor that LLVM names, or "native".
std::string toObject(mlir::ModuleOp module, const std::string& cpu);

/// This machine's processor and its features, on which native code depends.
std::string describeHost();

/// The file from which libspargo_runtime was loaded.
std::string runtimeLibraryPath();

}  // namespace spargo::compiler
