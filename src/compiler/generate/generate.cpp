#include <map>

#include "compiler/dialect/dialect.h"
#include "compiler/generate/fills.h"
#include "compiler/generate/kernel_key.h"
#include "compiler/generate/kernels.h"
#include "compiler/generate/launch.h"
#include "compiler/generate/names.h"
#include "compiler/generate/sources.h"
#include "compiler/generate/split.h"
#include "compiler/generate/terms.h"
#include "compiler/passes.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_GENERATE
#include "compiler/passes.h.inc"

namespace {

template <typename Op>
SmallVector<Op> collect(ModuleOp module) {
  SmallVector<Op> ops;
  module.walk([&](Op op) {
    if (op->getNumResults() > 0 && isUnderPlainControlFlow(op))
      ops.push_back(op);
  });
  return ops;
}

/// A fill has the sizes of its destination, so asking for one is no reason to run it.
void bypassForSizes(linalg::FillOp fill) {
  fill.getResult(0).replaceUsesWithIf(
      fill.output(), [](OpOperand& use) { return isa<tensor::DimOp>(use.getOwner()); });
}

/// A late question for its size would keep a tensor alive, and so from being overwritten in place.
void askForSizesEarly(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  for (tensor::DimOp dim : collect<tensor::DimOp>(module)) {
    const std::optional<int64_t> dimension = dim.getConstantIndex();
    if (!dimension)
      continue;
    rewriter.setInsertionPointAfterValue(dim.getSource());
    rewriter.replaceOp(
        dim, rewriter.createOrFold<tensor::DimOp>(dim.getLoc(), dim.getSource(), *dimension));
  }
}

/// Each step of an unrolled loop compares the same few sizes again.
void dropProvenSizeChecks(Block* block) {
  llvm::EquivalenceClasses<const void*> equal;
  for (CheckSizeOp check : llvm::make_early_inc_range(block->getOps<CheckSizeOp>())) {
    const void *left = check.getLeft().getAsOpaquePointer(),
               *right = check.getRight().getAsOpaquePointer();
    if (equal.isEquivalent(left, right))
      check.erase();
    else
      equal.unionSets(left, right);
  }
}

struct Generate : impl::GenerateBase<Generate> {
  using GenerateBase::GenerateBase;

  void runOnOperation() override {
    getOperation().walk(dropProvenSizeChecks);
    kernels.clear();
    deviceCode = {};
    for (const linalg::GenericOp op : collect<linalg::GenericOp>(getOperation()))
      generate(op);

    // Kernels have taken the scalars of the fills that they read. The others are kernels
    // themselves.
    IRRewriter rewriter(&getContext());
    const SmallVector<linalg::FillOp> fills = collect<linalg::FillOp>(getOperation());
    for (linalg::FillOp fill : llvm::reverse(fills)) {
      bypassForSizes(fill);
      if (fill->use_empty())
        fill.erase();
      else if (const auto generic = generaliseFill(rewriter, fill); succeeded(generic))
        generate(*generic);
    }
    askForSizesEarly(getOperation());
  }

  void generate(linalg::GenericOp op) {
    std::variant<Schedule, std::string> found = findSchedule(op);
    while (!std::holds_alternative<Schedule>(found)) {
      const linalg::GenericOp part = splitOffSparsePart(op);
      if (!part)
        break;
      generate(part);
      found = findSchedule(op);
    }
    if (const auto* refusal = std::get_if<std::string>(&found)) {
      auto earlier = op->getAttrOfType<StringAttr>(kReasonAttr);
      op->setAttr(kReasonAttr,
                  StringAttr::get(&getContext(), *refusal + (earlier ? "; " + earlier.str() : "")));
      return;
    }
    auto& schedule = std::get<Schedule>(found);
    addKeepFlags(schedule);
    if (const std::optional<Terms> terms = findTerms(schedule)) {
      for (const linalg::GenericOp step : reduceOverTerms(schedule, *terms))
        generate(step);
      return;
    }
    createNewPattern(schedule);
    for (const std::optional<Combiner>& combiner : schedule.combiners)
      if (combiner)
        combiner->allowReordering();
    Layout layout(schedule);
    const auto [kernel, isNew] = kernels.try_emplace(kernelKeyOf(schedule, layout), kernels.size());
    layout.recipe.number = kernel->second;
    if (isNew)
      buildKernels(schedule, layout, workName(layout.recipe.number), Phase::Work);
    if (isNew && layout.recipe.accumulators > 0 && !schedule.serial)
      buildKernels(schedule, layout, foldName(layout.recipe.number), Phase::Fold);
    replaceByLaunch(schedule, layout);
  }

  void buildKernels(const Schedule& schedule, const Layout& layout, const std::string& name,
                    Phase phase) {
    OpBuilder builder = OpBuilder::atBlockEnd(getOperation().getBody());
    if (forHost)
      buildHostKernel(builder, hostName(name), schedule, layout, phase);
    if (!forGpu || (phase == Phase::Fold && !schedule.reduces))
      return;
    if (!deviceCode)
      deviceCode = gpu::GPUModuleOp::create(builder, getOperation().getLoc(), kDeviceCodeName);
    builder.setInsertionPointToEnd(deviceCode.getBody());
    buildGpuKernel(builder, name, schedule, layout, phase);
  }

  std::map<KernelKey, int> kernels;  ///< The number of each.
  gpu::GPUModuleOp deviceCode;
};

}  // namespace
}  // namespace spargo::compiler
