#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"
#include "compiler/fuse/conditions.h"
#include "compiler/passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_FUSEHALFSUMS
#include "compiler/passes.h.inc"

namespace {

Value castNumber(OpBuilder& builder, Location location, Value number, Type type) {
  return convertScalarToDtype(builder, location, number, type, /*isUnsignedCast=*/false);
}

/// As a fill or a map, which neighbouring kernels can take in.
Value castElements(OpBuilder& builder, Location location, Value tensor, Type element) {
  const RankedTensorType type = cast<RankedTensorType>(tensor.getType()).clone(element);
  if (isEmptyTensor(tensor))
    return createEmptyLike(builder, location, tensor, type);
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>()) {
    const Value empty = createEmptyLike(builder, location, tensor, type);
    return linalg::FillOp::create(builder, location,
                                  castNumber(builder, location, fill.value(), element), empty)
        .getResult(0);
  }
  return createMap(builder, location, tensor, element,
                   [&](OpBuilder& body, Location, ValueRange items) {
                     return castNumber(body, location, items[0], element);
                   });
}

void widenSum(linalg::GenericOp op, unsigned number, const Combiner& sum) {
  OpBuilder builder(op);
  const Type wide = builder.getF32Type();
  OpOperand* out = op.getDpsInitOperand(number);
  BlockArgument running = op.getMatchingBlockArgument(out);
  const Type narrow = running.getType();
  out->set(castElements(builder, op.getLoc(), out->get(), wide));

  running.setType(wide);
  for (Operation* link : sum.chain()) {
    builder.setInsertionPoint(link);
    for (OpOperand& term : link->getOpOperands())
      term.set(castNumber(builder, link->getLoc(), term.get(), wide));
    link->getResult(0).setType(wide);
  }

  Value result = op.getResult(number);
  const auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
  result.setType(out->get().getType());
  builder.setInsertionPointAfter(op);
  const Value rounded = castElements(builder, op.getLoc(), result, narrow);
  for (OpOperand* use : uses)
    use->set(rounded);
}

struct FuseHalfSums : impl::FuseHalfSumsBase<FuseHalfSums> {
  void runOnOperation() override {
    SmallVector<Schedule, 0> schedules;
    getOperation().walk([&](linalg::GenericOp op) {
      if (std::optional<Schedule> schedule =
              op.getNumReductionLoops() > 0 ? anyKernelSchedule(op) : std::nullopt)
        schedules.push_back(std::move(*schedule));
    });
    for (Schedule& schedule : schedules)
      for (const auto [number, combiner] : llvm::enumerate(schedule.combiners)) {
        const auto type = cast<RankedTensorType>(schedule.op.getType(number));
        if (combiner && combiner->isSum() && isa<Float16Type, BFloat16Type>(type.getElementType()))
          widenSum(schedule.op, number, *combiner);
      }
  }
};

}  // namespace
}  // namespace spargo::compiler
