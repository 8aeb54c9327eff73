#include "compiler/generate/mark_loops.h"

#include "compiler/dialect/dialect.h"
#include "compiler/generate/sources.h"
#include "compiler/passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace spargo::compiler {

#define GEN_PASS_DEF_MARKLOOPS
#include "compiler/passes.h.inc"

bool isDenseTensor(Type type) { return isa<RankedTensorType>(type) && !isSparse(type); }

bool canBeReplayed(Operation* op) {
  if (isa<RuntimeOp>(op))
    return !cast<PlacedOp>(op).runsOnHost() && !isCollective(op);
  if (auto call = dyn_cast<func::CallOp>(op))
    return call.getCallee() == "spargoPoll";
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return !op->getParentOp()->isAncestor(extract.getTensor().getParentBlock()->getParentOp());
  if (isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op))
    return isDenseTensor(op->getOperand(0).getType());
  return isa<LaunchOp, CheckSizeOp, CheckIndexOp, tensor::EmptyOp, tensor::DimOp, tensor::CastOp,
             cf::AssertOp, scf::YieldOp, scf::ConditionOp, arith::ConstantOp>(op) ||
         (isa_and_nonnull<arith::ArithDialect, math::MathDialect, complex::ComplexDialect>(
              op->getDialect()) &&
          llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>));
}

namespace {

/// With no number in its state, and none read from it but `test`, all of a loop's numbers are the
/// same on every trip.
bool repeatsItsLaunches(Operation* loop, Operation* test = nullptr) {
  bool launches = false;
  for (Region& region : loop->getRegions())
    for (Operation& op : region.front()) {
      if (&op != test && !canBeReplayed(&op))
        return false;
      launches |= isa<LaunchOp, RuntimeOp>(op);
    }
  return launches && isUnderPlainControlFlow(loop) &&
         llvm::all_of(loop->getResultTypes(), isDenseTensor);
}

void markWhile(scf::WhileOp loop) {
  scf::ConditionOp condition = loop.getConditionOp();
  auto test = condition.getCondition().getDefiningOp<tensor::ExtractOp>();
  if (!test || test->getParentOp() != loop || !test.getIndices().empty() || !test->hasOneUse() ||
      !llvm::all_of(loop.getInits().getTypes(), isDenseTensor) || !repeatsItsLaunches(loop, test))
    return;
  test->moveBefore(condition);
  OpBuilder builder(test);
  const SetVector<Value> state(llvm::from_range, condition.getArgs());
  RepeatOp::create(builder, loop.getLoc(), builder.getI64Type(), test.getTensor(), Value(),
                   state.getArrayRef());
}

/// It becomes an scf.while that counts down, as the device may take trips off the count.
void markFor(scf::ForOp loop) {
  const Type counter = loop.getInductionVar().getType();
  if (!loop.getInductionVar().use_empty() || !matchPattern(loop.getStep(), m_One()) ||
      loop.getUnsignedCmp() || (!counter.isIndex() && counter.getIntOrFloatBitWidth() > 64) ||
      !repeatsItsLaunches(loop))
    return;
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  const Type i64 = builder.getI64Type();
  const auto widened = [&](Value bound) {
    return getValueOrCreateCastToIndexLike(builder, loop.getLoc(), i64, bound);
  };
  const Value lower = widened(loop.getLowerBound());
  const Value upper = arith::MaxSIOp::create(builder, lower, widened(loop.getUpperBound()));
  const Value zero = arith::ConstantIntOp::create(builder, 0, 64);
  const Value one = arith::ConstantIntOp::create(builder, 1, 64);
  const auto withCount = [](ValueRange state, Value count) {
    SmallVector<Value> values(state);
    values.push_back(count);
    return values;
  };
  const auto starts = withCount(loop.getInitArgs(), arith::SubIOp::create(builder, upper, lower));
  auto counted = scf::WhileOp::create(
      builder, ValueRange(starts).getTypes(), starts,
      [&](OpBuilder& before, Location location, ValueRange state) {
        const Value made =
            RepeatOp::create(before, location, i64, Value(), state.back(), state.drop_back());
        const Value left = arith::SubIOp::create(before, location, state.back(), made);
        scf::ConditionOp::create(
            before, location,
            arith::CmpIOp::create(before, location, arith::CmpIPredicate::ne, left, zero),
            withCount(state.drop_back(), left));
      },
      [&](OpBuilder& body, Location location, ValueRange state) {
        IRMapping copies;
        copies.map(loop.getRegionIterArgs(), state.drop_back());
        for (Operation& op : *loop.getBody())
          if (Operation* copy = body.clone(op, copies); isa<scf::YieldOp>(copy)) {
            body.setInsertionPoint(copy);
            copy->insertOperands(copy->getNumOperands(),
                                 {arith::SubIOp::create(body, location, state.back(), one)});
          }
      });
  loop.replaceAllUsesWith(counted.getResults().drop_back());
  loop.erase();
}

struct MarkLoops : impl::MarkLoopsBase<MarkLoops> {
  void runOnOperation() override {
    getOperation().walk(markWhile);
    getOperation().walk(markFor);
  }
};

}  // namespace
}  // namespace spargo::compiler
