#include "compiler/builders.h"
#include "compiler/fuse/conditions.h"
#include "compiler/passes.h"
#include "compiler/recognise/products.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_FUSEMASKS
#include "compiler/passes.h.inc"

namespace {

void sampleUnderMask(linalg::GenericOp op, OpOperand& operand) {
  auto full = dyn_cast_if_present<GemmOp>(unsharedProduct(operand.get()).getOperation());
  OpOperand* mask = full ? findMask(op, operand) : nullptr;
  const std::optional<Schedule> before = mask ? kernelSchedule(op) : std::nullopt;
  if (!before)
    return;

  OpBuilder builder(op);
  const Location location = full.getLoc();
  const Value dense = operand.get();
  Indexed pattern = Indexed::of(op, mask);
  pattern.tensor = createConversion(builder, location, pattern.tensor,
                                    pattern.type().clone(full.getType().getElementType()));
  const auto [left, right] = factorsOf(full, Indexed::of(op, &operand), op.getNumLoops());
  ProductOp sampled =
      buildSampledProduct(builder, location, left, right, pattern, SamplingKind::Add);
  copySumScales(full, sampled);
  overwriteOut(builder, sampled);

  const auto read = [&](Value tensor, AffineMap map) {
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    maps[operand.getOperandNumber()] = map;
    op.setIndexingMapsAttr(builder.getAffineMapArrayAttr(maps));
    operand.set(tensor);
  };
  const AffineMap denseMap = op.getMatchingIndexingMap(&operand);
  read(sampled->getResult(0), op.getMatchingIndexingMap(mask));
  // One more sparse operand must not cost the op its kernel, or the kernel its driver.
  const std::optional<Schedule> after = kernelSchedule(op);
  if (!after || (before->driver && !after->driver))
    read(dense, denseMap);
}

struct FuseMasks : impl::FuseMasksBase<FuseMasks> {
  void runOnOperation() override {
    getOperation().walk([](linalg::GenericOp op) {
      for (OpOperand* operand : op.getDpsInputOperands())
        sampleUnderMask(op, *operand);
    });
  }
};

}  // namespace
}  // namespace spargo::compiler
