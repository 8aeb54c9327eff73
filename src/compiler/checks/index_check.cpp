#include "compiler/checks/index_check.h"

#include "compiler/dialect/dialect.h"
#include "mlir/Dialect/Affine/Utils.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// Both ends are included.
struct Bounds {
  Value least, most;
};

Bounds boundsOf(ImplicitLocOpBuilder& builder, AffineExpr index, ArrayRef<Value> lastOfLoop) {
  const auto number = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  if (const auto loop = dyn_cast<AffineDimExpr>(index))
    return {number(0), lastOfLoop[loop.getPosition()]};
  if (const auto constant = dyn_cast<AffineConstantExpr>(index))
    return {number(constant.getValue()), number(constant.getValue())};

  const auto binary = cast<AffineBinaryOpExpr>(index);
  const Bounds left = boundsOf(builder, binary.getLHS(), lastOfLoop);
  const Bounds right = boundsOf(builder, binary.getRHS(), lastOfLoop);
  if (index.getKind() == AffineExprKind::Add)
    return {arith::AddIOp::create(builder, left.least, right.least),
            arith::AddIOp::create(builder, left.most, right.most)};
  if (index.getKind() == AffineExprKind::Mod)
    return {number(0), arith::SubIOp::create(builder, right.most, number(1))};
  // The right side is a constant, so the result rises or falls with the left.
  const auto at = [&](Value end) -> Value {
    if (index.getKind() == AffineExprKind::Mul)
      return arith::MulIOp::create(builder, end, right.most);
    if (index.getKind() == AffineExprKind::FloorDiv)
      return arith::FloorDivSIOp::create(builder, end, right.most);
    return arith::CeilDivSIOp::create(builder, end, right.most);
  };
  const Value first = at(left.least), last = at(left.most);
  return {arith::MinSIOp::create(builder, first, last),
          arith::MaxSIOp::create(builder, first, last)};
}

/// Whether some iteration reaches each of the bounds.
bool hasTightBounds(AffineExpr index) {
  DenseSet<AffineExpr> seen;
  bool tight = true;
  index.walk([&](AffineExpr part) {
    tight &= part.getKind() != AffineExprKind::Mod &&
             (!isa<AffineDimExpr>(part) || seen.insert(part).second);
  });
  return tight;
}

void checkEveryIteration(ImplicitLocOpBuilder& builder, AffineExpr index, Value size,
                         ArrayRef<Value> loopSizes) {
  const Value zero = arith::ConstantIndexOp::create(builder, 0);
  const Value one = arith::ConstantIndexOp::create(builder, 1);
  SmallVector<Value> counters(loopSizes.size(), zero);
  for (const auto [number, end] : llvm::enumerate(loopSizes)) {
    if (!index.isFunctionOfDim(number))
      continue;
    auto loop = scf::ForOp::create(builder, zero, end, one);
    counters[number] = loop.getInductionVar();
    builder.setInsertionPointToStart(loop.getBody());
  }
  CheckIndexOp::create(
      builder, affine::expandAffineExpr(builder, builder.getLoc(), index, counters, {}), size);
}

}  // namespace

void buildIndexCheck(OpBuilder& outer, Location location, AffineExpr index, Value size,
                     ArrayRef<Value> loopSizes) {
  ImplicitLocOpBuilder builder(location, outer);
  const auto enterIf = [&](Value condition) {
    builder.setInsertionPointToStart(scf::IfOp::create(builder, condition).thenBlock());
  };
  const Value one = arith::ConstantIndexOp::create(builder, 1);
  Value shortest = one;
  SmallVector<Value> lastOfLoop;
  for (const Value loopSize : loopSizes) {
    shortest = arith::MinSIOp::create(builder, shortest, loopSize);
    lastOfLoop.push_back(arith::SubIOp::create(builder, loopSize, one));
  }
  enterIf(arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, shortest, one));

  const auto [least, most] = boundsOf(builder, index, lastOfLoop);
  if (hasTightBounds(index)) {
    CheckIndexOp::create(builder, least, size);
    CheckIndexOp::create(builder, most, size);
    return;
  }
  // As an unsigned number, a negative bound is huge.
  enterIf(arith::CmpIOp::create(builder, arith::CmpIPredicate::uge,
                                arith::MaxUIOp::create(builder, least, most), size));
  checkEveryIteration(builder, index, size, loopSizes);
}

}  // namespace spargo::compiler
