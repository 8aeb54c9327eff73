#include "compiler/generate/ptx.h"
#include "compiler/passes.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_EMBEDGPUMODULES
#include "compiler/passes.h.inc"

namespace {

struct EmbedGpuModules : impl::EmbedGpuModulesBase<EmbedGpuModules> {
  using EmbedGpuModulesBase::EmbedGpuModulesBase;

  void getDependentDialects(DialectRegistry& registry) const override {
    registry.insert<NVVM::NVVMDialect>();
  }

  void runOnOperation() override {
    for (auto kernels : llvm::to_vector(getOperation().getOps<gpu::GPUModuleOp>())) {
      const FailureOr<std::string> ptx = emitPtx(kernels, chip);
      if (failed(ptx))
        return signalPassFailure();
      OpBuilder builder(kernels);
      const Attribute object = gpu::ObjectAttr::get(NVVM::NVVMTargetAttr::get(&getContext()),
                                                    gpu::CompilationTarget::Assembly,
                                                    builder.getStringAttr(*ptx + '\0'));
      gpu::BinaryOp::create(builder, kernels.getLoc(), kernels.getName(), Attribute(),
                            ArrayRef(object));
      kernels.erase();
    }
  }
};

}  // namespace
}  // namespace spargo::compiler
