#include "compiler/passes.h"

namespace spargo::compiler {

#define GEN_PASS_DEF_FUSELOOPCONTROL
#include "compiler/passes.h.inc"

namespace {

struct FuseLoopControl : impl::FuseLoopControlBase<FuseLoopControl> {
  void runOnOperation() override {}
};

}  // namespace
}  // namespace spargo::compiler
