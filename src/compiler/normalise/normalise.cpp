#include "compiler/dialect/dialect.h"
#include "compiler/passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;

// Declared in mlir/Dialect/Linalg/Transforms/Transforms.h, which takes seconds to parse.
namespace mlir::linalg {
FailureOr<GenericOp> generalizeNamedOp(RewriterBase& rewriter, LinalgOp linalgOp);
}

namespace spargo::compiler {

#define GEN_PASS_DEF_NORMALISE
#include "compiler/passes.h.inc"

namespace {

struct Normalise : impl::NormaliseBase<Normalise> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](linalg::LinalgOp op) {
      rewriter.setInsertionPoint(op);
      if (!isa<linalg::FillOp>(op))
        (void)linalg::generalizeNamedOp(rewriter, op);
    });
  }
};

}  // namespace
}  // namespace spargo::compiler
