#include "frontend/opt_main.h"

#include "compiler/passes.h"
#include "compiler/pipeline.h"
#include "compiler/registry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "support/choices.h"

using namespace mlir;

namespace spargo::frontend {
namespace {

/// Besides `entry`, the options of MLIR's --sparsifier that have a meaning here.
struct Flags : PassPipelineOptions<Flags> {
  Option<std::string> entry{*this, "entry", llvm::cl::desc("The one function to compile")};
  Option<bool> library{*this, "enable-gpu-libgen", llvm::cl::init(true),
                       llvm::cl::desc("Recognise products and call tuned kernels for them")};
  Option<std::string> chip{*this, "gpu-chip", llvm::cl::init("sm_80"),
                           llvm::cl::desc("The PTX target of hand-written kernels")};
  Option<std::string> transfer{*this, "gpu-data-transfer-strategy", llvm::cl::init("auto"),
                               llvm::cl::desc("For callers that choose no transfer mode")};
  Option<std::string> parallelism{
      *this, "parallelization-strategy", llvm::cl::init("any-storage-any-loop"),
      llvm::cl::desc("With `none`, other ops run serially on the host")};
};

using Complain = function_ref<LogicalResult(const Twine&)>;

/// The place of the option's value among the choices.
FailureOr<int> choose(const Flags::Option<std::string>& option, ArrayRef<const char*> choices,
                      Complain complain) {
  const auto* found = llvm::find(choices, option.getValue());
  if (found == choices.end())
    return complain(option.getArgStr() + " must be one of " + llvm::join(choices, ", ") +
                    ", but is '" + option.getValue() + "'\n");
  return static_cast<int>(found - choices.begin());
}

LogicalResult buildFromFlags(OpPassManager& passes, StringRef text, Complain complain) {
  Flags flags;
  if (failed(flags.parseFromString(text)))
    return failure();
  const FailureOr<int> transfer = choose(flags.transfer, kWordsFor<TransferMode>, complain);
  if (failed(transfer) ||
      failed(
          choose(flags.chip, {"sm_80", "sm_86", "sm_87", "sm_89", "sm_90", "sm_90a"}, complain)) ||
      failed(choose(flags.parallelism,
                    {"none", "dense-outer-loop", "any-storage-outer-loop", "dense-any-loop",
                     "any-storage-any-loop"},
                    complain)))
    return failure();
  compiler::buildPipeline(passes, {.entry = flags.entry,
                                   .recogniseProducts = flags.library,
                                   .generateKernels = flags.parallelism != "none",
                                   .transfer = *transfer,
                                   .gpuChip = flags.chip});
  return success();
}

}  // namespace

int optMain(int argc, char** argv) {
  compiler::registerPasses();
  compiler::initializeBackEnds();
  registerPassPipeline("spargo-pipeline", "Spargo's stages, from linalg on tensors to LLVM",
                       buildFromFlags, [](auto describe) { describe(Flags()); });
  DialectRegistry registry;
  compiler::registerDialects(registry);
  return asMainReturnCode(MlirOptMain(argc, argv, "Spargo's passes on MLIR files\n", registry));
}

}  // namespace spargo::frontend
