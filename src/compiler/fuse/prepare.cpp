#include "compiler/checks/size_checks.h"
#include "compiler/dialect/dialect.h"
#include "compiler/fuse/conditions.h"
#include "compiler/generate/fills.h"
#include "compiler/passes.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_FUSEPREPARE
#include "compiler/passes.h.inc"

namespace {

struct FusePrepare : impl::FusePrepareBase<FusePrepare> {
  void runOnOperation() override {
    // While each op still has its own operands and place in the source.
    getOperation().walk([](linalg::GenericOp op) {
      OpBuilder builder(op);
      if (kernelSchedule(op))
        buildSizeChecks(builder, op);
    });
    turnSplatsIntoFills(getOperation());
  }
};

}  // namespace
}  // namespace spargo::compiler
