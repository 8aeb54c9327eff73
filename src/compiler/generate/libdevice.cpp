#include "compiler/generate/libdevice.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/IPO/Internalize.h"

#ifdef SPARGO_LIBDEVICE
#define SPARGO_INCLUDE_LIBDEVICE ".incbin \"" SPARGO_LIBDEVICE "\"\n"
#else
#define SPARGO_INCLUDE_LIBDEVICE
#endif

asm(".pushsection .rodata\n"
    ".balign 16\n"
    "spargoLibdeviceBegin:\n" SPARGO_INCLUDE_LIBDEVICE
    "spargoLibdeviceEnd:\n"
    ".popsection\n");

extern "C" __attribute__((visibility("hidden"))) const char spargoLibdeviceBegin[],
    spargoLibdeviceEnd[];

namespace spargo::compiler {
namespace {

/// The library asks whether square roots must be rounded correctly, and LLVM would answer no.
void chooseExactRoots(llvm::Module& module) {
  llvm::Function* reflect = module.getFunction("__nvvm_reflect");
  if (!reflect)
    return;
  for (llvm::User* user : llvm::make_early_inc_range(reflect->users())) {
    auto* call = llvm::cast<llvm::CallInst>(user);
    llvm::StringRef question;
    if (llvm::getConstantStringInfo(call->getArgOperand(0)->stripPointerCasts(), question) &&
        question == "__CUDA_PREC_SQRT") {
      call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), 1));
      call->eraseFromParent();
    }
  }
}

}  // namespace

llvm::Error linkLibdevice(llvm::Module& module) {
  const auto wanted = llvm::find_if(module, [](const llvm::Function& function) {
    return function.isDeclaration() && function.getName().starts_with("__nv_");
  });
  if (wanted == module.end())
    return llvm::Error::success();
  const llvm::StringRef bitcode(spargoLibdeviceBegin, spargoLibdeviceEnd - spargoLibdeviceBegin);
  if (bitcode.empty())
    return llvm::createStringError("device code calls " + wanted->getName() +
                                   ", but Spargo was built without the CUDA toolkit");

  auto library = llvm::getLazyBitcodeModule({bitcode, "libdevice"}, module.getContext());
  if (!library)
    return library.takeError();
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  const auto hideLinked = [](llvm::Module& merged, const llvm::StringSet<>& linked) {
    llvm::internalizeModule(
        merged, [&](const llvm::GlobalValue& value) { return !linked.contains(value.getName()); });
  };
  if (llvm::Linker::linkModules(module, std::move(*library), llvm::Linker::LinkOnlyNeeded,
                                hideLinked))
    return llvm::createStringError("cannot link CUDA's math library into the device code");
  chooseExactRoots(module);
  return llvm::Error::success();
}

}  // namespace spargo::compiler
