#pragma once

#include <string>

#include "frontend/program.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/OwningOpRef.h"

namespace spargo::frontend {

/// One program on its way through the pipeline. Failures are spargo::Error.
class Compilation {
public:
  /// Parses or builds, and verifies.
  Compilation(const Source& source, CompileOptions options);

  mlir::ModuleOp module() { return *module_; }
  const std::string& entry() const { return options_.entry; }

  /// Unless the options name one, takes `main` or the only public function as the entry. Returns
  /// whether there is one now.
  bool chooseEntry();
  /// The same, but having none is an error.
  void requireEntry();

  /// Runs the stages up to and including this one, or all of them.
  void runStages(llvm::StringRef last = {});
  /// The passes of all stages, as `spargo-opt --pass-pipeline` takes them.
  std::string pipelineText();

  /// Whether the finished module calls libspargo_cuda_runtime.
  bool usesMgpu();

  /// Runs a step that may emit diagnostics. If it throws, the error has their text.
  void withDiagnostics(llvm::function_ref<void()> step);

private:
  void record(mlir::Diagnostic& diagnostic);
  [[noreturn]] void failWithDiagnostics();

  const Source& source_;
  CompileOptions options_;
  mlir::MLIRContext context_;
  std::string errors_;
  mlir::OwningOpRef<mlir::ModuleOp> module_;
};

}  // namespace spargo::frontend
