#include "compiler/opt_main.h"

#include "compiler/passes.h"
#include "compiler/pipeline.h"
#include "compiler/registry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace spargo::compiler {

int optMain(int argc, char** argv) {
  registerTransformsPasses();
  registerSpargoPasses();
  const PassPipelineRegistration<> pipeline(
      "spargo-pipeline", "Spargo's stages, from linalg on tensors to the LLVM dialect",
      [](OpPassManager& passes) { buildPipeline(passes, {}); });
  initializeBackEnds();
  DialectRegistry registry;
  registerDialects(registry);
  return asMainReturnCode(MlirOptMain(argc, argv, "Spargo's passes on MLIR files\n", registry));
}

}  // namespace spargo::compiler
