#include "compiler/builders.h"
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

/// Whether the op compares its way to a sparse result that is present everywhere, as a relu of a
/// dense tensor does. Such a result is sparse for the sake of its zeros.
bool sievesDenseResult(const Schedule& schedule) {
  using namespace arith;
  linalg::GenericOp op = schedule.op;
  return schedule.newPattern && schedule.newPattern->cover.isEverywhere() && !schedule.filters &&
         llvm::none_of(*op.getBody(), [](Operation& step) { return isSemiringOp(&step); }) &&
         llvm::any_of(*op.getBody(),
                      llvm::IsaPred<CmpFOp, CmpIOp, SelectOp, scf::IfOp, MaximumFOp, MinimumFOp,
                                    MaxNumFOp, MinNumFOp, MaxSIOp, MinSIOp, MaxUIOp, MinUIOp>);
}

void storeNonzerosOnly(linalg::GenericOp op) {
  OpBuilder builder(op);
  for (auto [out, result] : llvm::zip(op.getDpsInitsMutable(), op->getResults())) {
    auto type = cast<RankedTensorType>(result.getType());
    builder.setInsertionPoint(op);
    out.set(createConversion(builder, op.getLoc(), out.get(), type.dropEncoding()));
    builder.setInsertionPointAfter(op);
    auto nonzeros = ConvertOp::create(builder, op.getLoc(), type, result);
    result.replaceAllUsesExcept(nonzeros, nonzeros);
    result.setType(type.dropEncoding());
  }
}

struct FusePrepare : impl::FusePrepareBase<FusePrepare> {
  void runOnOperation() override {
    // While each op still has its own operands and place in the source.
    getOperation().walk([](linalg::GenericOp op) {
      OpBuilder builder(op);
      const std::optional<Schedule> schedule = anyKernelSchedule(op);
      if (schedule)
        buildSizeChecks(builder, op);
      if (schedule && sievesDenseResult(*schedule))
        storeNonzerosOnly(op);
    });
    turnSplatsIntoFills(getOperation());
  }
};

}  // namespace
}  // namespace spargo::compiler
