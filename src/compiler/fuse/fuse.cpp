#include "compiler/checks/size_checks.h"
#include "compiler/dialect/dialect.h"
#include "compiler/fuse/conditions.h"
#include "compiler/fuse/fusions.h"
#include "compiler/generate/fills.h"
#include "compiler/passes.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_FUSE
#include "compiler/passes.h.inc"

namespace {

struct Fuse : impl::FuseBase<Fuse> {
  void runOnOperation() override {
    // While each op still has its own operands and place in the source.
    getOperation().walk([](linalg::GenericOp op) {
      OpBuilder builder(op);
      if (kernelSchedule(op))
        buildSizeChecks(builder, op);
    });
    turnSplatsIntoFills(getOperation());
    fuseAttention(getOperation());
    widenHalfSums(getOperation());
    keepScalarsOnDevice(getOperation());
    fuseEpilogues(getOperation());
    fuseElementwise(getOperation());
    sampleMaskedProducts(getOperation());
    fuseSiblings(getOperation());
  }
};

}  // namespace
}  // namespace spargo::compiler
