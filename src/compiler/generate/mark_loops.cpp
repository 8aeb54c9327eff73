#include "compiler/passes.h"

namespace spargo::compiler {

#define GEN_PASS_DEF_MARKLOOPS
#include "compiler/passes.h.inc"

namespace {

struct MarkLoops : impl::MarkLoopsBase<MarkLoops> {
  void runOnOperation() override {}
};

}  // namespace
}  // namespace spargo::compiler
