#include "compiler/generate/names.h"
#include "compiler/generate/ptx.h"
#include "compiler/lower/abi_calls.h"
#include "compiler/passes.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_EMBEDPTX
#include "compiler/passes.h.inc"

namespace {

struct EmbedPtx : impl::EmbedPtxBase<EmbedPtx> {
  void runOnOperation() override {
    auto deviceCode = getOperation().lookupSymbol<gpu::GPUModuleOp>(kDeviceCodeName);
    if (!deviceCode)
      return;
    FailureOr<std::string> ptx = emitPtx(deviceCode);
    if (failed(ptx))
      return signalPassFailure();
    deviceCode.erase();
    // The runtime knows code that it has loaded before by this hash.
    std::string text = llvm::formatv("// {0:x-16}\n{1}", llvm::xxh3_64bits(*ptx), *ptx);
    text.push_back('\0');
    defineBytes(getOperation(), kDeviceCodeName, text, /*exported=*/false);
  }
};

}  // namespace
}  // namespace spargo::compiler
