#include "compiler/abi_types.h"
#include "compiler/passes.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_SELECTENTRY
#include "compiler/passes.h.inc"

namespace {

LogicalResult checkSignature(func::FuncOp function) {
  for (const Type type :
       llvm::concat<const Type>(function.getArgumentTypes(), function.getResultTypes()))
    if (const StringRef why = whyNoAbiType(type); !why.empty())
      return function.emitError() << "the entry function cannot take or return " << type << ": "
                                  << why;
  return success();
}

struct SelectEntry : impl::SelectEntryBase<SelectEntry> {
  using SelectEntryBase::SelectEntryBase;

  void runOnOperation() override {
    auto chosen = getOperation().lookupSymbol<func::FuncOp>(entry);
    if (!chosen || chosen.isExternal()) {
      InFlightDiagnostic error = emitError(getOperation().getLoc())
                                 << "there is no function @" << entry << "; the program defines";
      for (auto function : getOperation().getOps<func::FuncOp>())
        if (!function.isExternal())
          error << " @" << function.getName();
      return signalPassFailure();
    }
    if (failed(checkSignature(chosen)))
      return signalPassFailure();
    for (auto function : getOperation().getOps<func::FuncOp>())
      function.setPrivate();
    chosen.setPublic();
  }
};

}  // namespace
}  // namespace spargo::compiler
