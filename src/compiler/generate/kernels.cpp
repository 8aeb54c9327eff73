#include "compiler/generate/kernels.h"

using namespace mlir;

namespace spargo::compiler {

void emitKernelBody(Emitter& emitter, const Schedule& schedule, const Layout& layout,
                    ArrayRef<Int> words, unsigned addressSpace,
                    function_ref<void(const Operands&)> emit) {
  Int wideInputs = emitter.constant(0);
  for (auto [number, source] : llvm::enumerate(schedule.sources))
    if (source.isSparse)
      wideInputs = wideInputs + words[layout.inputWords[number] + kSpargoWideWord];

  const Operands narrow(emitter, schedule, layout, words, addressSpace, true);
  const Operands anyWidth(emitter, schedule, layout, words, addressSpace, false);
  emitter.branch(
      equal(wideInputs, emitter.constant(0)), [&] { return emit(narrow), Values(); },
      [&] { return emit(anyWidth), Values(); });
  LLVM::ReturnOp::create(emitter, ValueRange());
  narrow.resolveCaptures(*emitter.getBlock()->getParent());
}

}  // namespace spargo::compiler
