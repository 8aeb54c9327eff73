#include "compiler/pipeline.h"

#include "compiler/passes.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

void normalise(OpPassManager& passes, const PipelineOptions&) {
  passes.addPass(createInlinerPass());
  passes.addPass(createNormalise());
}

constexpr Stage kStages[] = {
    {"normalise", normalise},
};

}  // namespace

std::span<const Stage> stages() { return kStages; }

void buildPipeline(OpPassManager& passes, const PipelineOptions& options, StringRef lastStage) {
  for (const Stage& stage : kStages) {
    stage.addPasses(passes, options);
    if (stage.name == lastStage)
      return;
  }
}

}  // namespace spargo::compiler
