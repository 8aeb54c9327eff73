#include "compiler/pipeline.h"

#include "compiler/generate/ptx.h"
#include "compiler/passes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/GPUCommon/GPUCommonPass.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/SparseTensor/Transforms/Passes.h"
#include "mlir/Dialect/Vector/Transforms/Passes.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

void normalise(OpPassManager& passes, const PipelineOptions& options) {
  if (!options.entry.empty())
    passes.addPass(createSelectEntry({options.entry}));
  passes.addPass(createGuardMath());
  // By default the inliner would canonicalise too, with the patterns that Simplify leaves out.
  std::unique_ptr<Pass> inliner = createInlinerPass();
  (void)inliner->initializeOptions("default-pipeline=", [](const Twine&) { return failure(); });
  passes.addPass(std::move(inliner));
  passes.addPass(createSymbolDCEPass());
  passes.addPass(createExplicitValues());
  passes.addPass(createIsolateWritten());
  passes.addPass(createDesugar());
  passes.addPass(createConvertElementwiseToLinalgPass());
  passes.addPass(createNormalise());
  // This folds every op, and the folders of named linalg ops can lose a tensor's encoding.
  passes.addPass(createLowerAffinePass());
  passes.addPass(createSimplify());
  passes.addPass(createInferSizes());
}

void recognise(OpPassManager& passes, const PipelineOptions& options) {
  if (!options.recogniseProducts)
    return;
  passes.addPass(createRecognise());
  passes.addPass(createSimplify());
}

void distribute(OpPassManager& passes, const PipelineOptions& options) {
  passes.addPass(createDistribute(
      {.choose = options.distributed, .given = {options.splits.begin(), options.splits.end()}}));
  if (!options.distributed && options.splits.empty())
    return;
  passes.addPass(createSimplify());
  passes.addPass(createMergeTotals());
}

void fuse(OpPassManager& passes, const PipelineOptions& options) {
  if (!options.generateKernels)
    return;
  passes.addPass(createFusePrepare());
  passes.addPass(createFuseAttention());
  passes.addPass(createFuseHalfSums());
  if (options.forGpu)
    passes.addPass(createFuseLoopControl());
  passes.addPass(createFuseDeviceScalars());
  passes.addPass(createFuseEpilogue());
  passes.addPass(createFuseElementwise());
  passes.addPass(createFuseMasks());
  passes.addPass(createFuseSiblings());
  passes.addPass(createSimplify());
}

void generate(OpPassManager& passes, const PipelineOptions& options) {
  if (!options.generateKernels)
    return;
  passes.addPass(createGenerate({.forHost = options.forHost, .forGpu = options.forGpu}));
  if (options.forGpu)
    passes.addPass(createMarkLoops());
}

void outline(OpPassManager& passes, const PipelineOptions&) {
  passes.addPass(createOutline());
  passes.addPass(createSimplify());
  passes.addPass(createExposeStorage());
}

void sparsify(OpPassManager& passes, const PipelineOptions&) { passes.addPass(createSparsify()); }

void launch(OpPassManager& passes, const PipelineOptions& options) {
  passes.addPass(createGpuLaunchSinkIndexComputationsPass());
  passes.addPass(createGpuKernelOutliningPass());
  passes.addPass(createPrepareGpu());
  if (!options.forGpu)
    passes.addPass(createLaunchOnHost());
}

void own(OpPassManager& passes, const PipelineOptions&) { passes.addPass(createOwn()); }

void lower(OpPassManager& passes, const PipelineOptions& options) {
  addDeviceLowering(passes);
  passes.addPass(createEmbedPtx());
  passes.addPass(createEmbedGpuModules({options.gpuChip}));
  passes.addPass(createLower({options.transfer}));
}

void toLlvm(OpPassManager& passes, const PipelineOptions&) {
  passes.addPass(createSparseBufferRewritePass());
  passes.addPass(createConvertLinalgToLoopsPass());
  passes.addNestedPass<func::FuncOp>(vector::createLowerVectorMaskPass());
  passes.addNestedPass<func::FuncOp>(vector::createLowerVectorMultiReductionPass());
  passes.addPass(createExpandMath());
  passes.addPass(createConvertVectorToSCFPass());
  passes.addPass(memref::createExpandReallocPass());
  passes.addPass(memref::createExpandOpsPass());
  passes.addPass(memref::createExpandStridedMetadataPass());
  passes.addPass(createLowerAffinePass());
  // A record for rolling back would hold the rest of a block once for each branch in it.
  passes.addPass(createSCFToControlFlowPass({.allowPatternRollback = false}));
  passes.addPass(createConvertComplexToStandardPass());
  passes.addPass(createConvertMathToLLVMPass());
  passes.addPass(createConvertMathToLibmPass());
  passes.addPass(createConvertVectorToLLVMPass());
  // This one lowers every dialect that knows how, not just gpu.
  passes.addPass(createGpuToLLVMConversionPass());
  passes.addPass(createReconcileUnrealizedCastsPass());
  passes.addPass(createFinalise());
}

constexpr Stage kStages[] = {
    {"normalise", normalise}, {"recognise", recognise}, {"distribute", distribute},
    {"fuse", fuse},           {"generate", generate},   {"outline", outline},
    {"sparsify", sparsify},   {"launch", launch},       {"own", own},
    {"lower", lower},         {"llvm", toLlvm},
};

}  // namespace

std::span<const Stage> stages() { return kStages; }

void registerPasses() {
  registerSpargoPasses();
  registerTransformsPasses();
  using Create = std::unique_ptr<Pass> (*)();
  for (const Create create : std::initializer_list<Create>{createConvertComplexToStandardPass,
                                                           createConvertElementwiseToLinalgPass,
                                                           createConvertGpuOpsToNVVMOps,
                                                           createConvertLinalgToLoopsPass,
                                                           createConvertMathToLLVMPass,
                                                           createConvertMathToLibmPass,
                                                           createConvertVectorToLLVMPass,
                                                           [] { return createConvertVectorToSCFPass(); },
                                                           createGpuKernelOutliningPass,
                                                           createGpuLaunchSinkIndexComputationsPass,
                                                           createGpuToLLVMConversionPass,
                                                           createLowerAffinePass,
                                                           createReconcileUnrealizedCastsPass,
                                                           [] { return createSCFToControlFlowPass(); },
                                                           createSparseBufferRewritePass,
                                                           memref::createExpandOpsPass,
                                                           memref::createExpandReallocPass,
                                                           memref::createExpandStridedMetadataPass,
                                                           vector::createLowerVectorMaskPass,
                                                           [] { return vector::createLowerVectorMultiReductionPass(); }})
    registerPass(create);
}

void buildPipeline(OpPassManager& passes, const PipelineOptions& options, StringRef lastStage) {
  for (const Stage& stage : kStages) {
    stage.addPasses(passes, options);
    if (stage.name == lastStage)
      return;
  }
}

}  // namespace spargo::compiler
