#include "compiler/outline/reduction_start.h"

#include "compiler/analysis/reductions.h"
#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

using sparse_tensor::ReduceOp;

/// The sparsifier starts every custom reduction from its third operand. Where that is no identity,
/// it gets a mark instead that stands for "no term yet": a NaN with a payload that no arithmetic
/// gives, or an integer that is out of range. Narrow integers are widened to make room for it.
class PartialResults {
public:
  explicit PartialResults(ReduceOp reduce)
      : original_(reduce.clone()),
        isMarked_(!startsFromIdentity(reduce)),
        number_(reduce.getType()),
        type_(isMarked_ && number_.isInteger() ? IntegerType::get(reduce.getContext(), 64)
                                               : number_) {}

  Type type() const { return type_; }

  /// Rewrites the reduce, whose running value already has `type()`, and returns its new start.
  Value adopt(linalg::GenericOp op, ReduceOp reduce) {
    ImplicitLocOpBuilder builder(reduce.getLoc(), op);
    if (!isMarked_)
      return buildStart(builder, reduce);
    const Value mark = buildMark(builder);
    builder.setInsertionPoint(reduce);
    const Value left = widen(builder, reduce.getX()), right = widen(builder, reduce.getY());
    auto marked = ReduceOp::create(builder, type_, left, right, mark);
    Block* region = builder.createBlock(&marked.getRegion(), {}, {type_, type_},
                                        {reduce.getLoc(), reduce.getLoc()});
    const Value first = region->getArgument(0), second = region->getArgument(1);
    const Value both = widen(builder, fold(builder, narrow(builder, first), second));
    sparse_tensor::YieldOp::create(
        builder, arith::SelectOp::create(builder, isMark(builder, first), second, both));
    reduce->replaceAllUsesWith(marked);
    reduce.erase();
    return mark;
  }

  /// Folds a partial result into a number.
  Value fold(ImplicitLocOpBuilder& builder, Value number, Value partial) {
    Block& region = original_->getRegion().front();
    IRMapping values;
    values.map(region.getArguments(), ValueRange{number, narrow(builder, partial)});
    for (Operation& step : region.without_terminator())
      builder.clone(step, values);
    const Value folded = values.lookupOrDefault(region.getTerminator()->getOperand(0));
    return isMarked_ ? arith::SelectOp::create(builder, isMark(builder, partial), number, folded)
                     : folded;
  }

private:
  Value widen(ImplicitLocOpBuilder& builder, Value number) const {
    return number.getType() == type_ ? number : arith::ExtUIOp::create(builder, type_, number);
  }

  Value narrow(ImplicitLocOpBuilder& builder, Value partial) const {
    return number_ == type_ ? partial : arith::TruncIOp::create(builder, number_, partial);
  }

  /// Of a complex number, the real part carries the mark.
  static TypedAttr markOf(Type type) {
    const APInt bits(64, 0x6d5a'c3a5'9e37'79b9);
    auto real = dyn_cast<FloatType>(type);
    if (!real)
      return IntegerAttr::get(type, bits);
    return FloatAttr::get(real, APFloat::getQNaN(real.getFloatSemantics(), true, &bits));
  }

  Value buildMark(ImplicitLocOpBuilder& builder) const {
    const auto pair = dyn_cast<ComplexType>(type_);
    if (!pair)
      return arith::ConstantOp::create(builder, markOf(type_));
    const Attribute part = markOf(pair.getElementType());
    return complex::ConstantOp::create(builder, pair, builder.getArrayAttr({part, part}));
  }

  static Value isMark(ImplicitLocOpBuilder& builder, Value partial) {
    if (isa<ComplexType>(partial.getType()))
      partial = complex::ReOp::create(builder, partial);
    Value mark = arith::ConstantOp::create(builder, markOf(partial.getType()));
    if (isa<FloatType>(partial.getType())) {
      const Type bits = builder.getIntegerType(partial.getType().getIntOrFloatBitWidth());
      partial = arith::BitcastOp::create(builder, bits, partial);
      mark = arith::BitcastOp::create(builder, bits, mark);
    }
    return arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, partial, mark);
  }

  OwningOpRef<ReduceOp> original_;
  bool isMarked_;
  Type number_, type_;
};

/// An entry that sparse `outs` lacks starts from `third`.
Value foldEntries(ImplicitLocOpBuilder& builder, PartialResults& partials, Value out, Value partial,
                  Value third) {
  const OpBuilder::InsertionGuard guard(builder);
  const Location location = builder.getLoc();
  auto either = sparse_tensor::BinaryOp::create(builder, out.getType(), out, partial, true, false);
  Block* both = builder.createBlock(&either.getOverlapRegion(), {},
                                    {out.getType(), partial.getType()}, {location, location});
  sparse_tensor::YieldOp::create(
      builder, partials.fold(builder, both->getArgument(0), both->getArgument(1)));
  Block* alone = builder.createBlock(&either.getRightRegion(), {}, partial.getType(), location);
  sparse_tensor::YieldOp::create(builder, partials.fold(builder, third, alone->getArgument(0)));
  return either;
}

linalg::GenericOp combineAfter(linalg::GenericOp op, Value start, PairOp combine) {
  OpBuilder builder(op.getContext());
  builder.setInsertionPointAfter(op);
  Value total = createElementwise(builder, op.getLoc(), start, op.getResult(0), combine);
  op.getResult(0).replaceAllUsesExcept(total, total.getDefiningOp());
  return total.getDefiningOp<linalg::GenericOp>();
}

linalg::GenericOp combineCustomReduction(linalg::GenericOp op, ReduceOp reduce) {
  OpBuilder builder(op);
  OpOperand& out = *op.getDpsInitOperand(0);
  const Value start = out.get(), third = buildStart(builder, reduce);
  const bool sparse = isSparse(start.getType());
  PartialResults partials(reduce);
  op.getRegionOutputArgs().front().setType(partials.type());
  op.getResult(0).setType(cast<RankedTensorType>(start.getType()).clone(partials.type()));
  startFromEmpty(op);
  const Value nothing = partials.adopt(op, reduce);
  if (!sparse)
    out.set(linalg::FillOp::create(builder, op.getLoc(), nothing, out.get()).result());
  return combineAfter(op, start, [&](OpBuilder& body, Location location, Value left, Value right) {
    ImplicitLocOpBuilder at(location, body);
    return sparse ? foldEntries(at, partials, left, right, third) : partials.fold(at, left, right);
  });
}

}  // namespace

void startFromEmpty(linalg::GenericOp op) {
  OpBuilder builder(op);
  OpOperand& out = *op.getDpsInitOperand(0);
  out.set(createEmptyLike(builder, op.getLoc(), out.get(), cast<RankedTensorType>(op.getType(0))));
}

linalg::GenericOp combineWithOutputAfterwards(linalg::GenericOp op, Operation* combiner) {
  if (auto reduce = dyn_cast<ReduceOp>(combiner))
    return combineCustomReduction(op, reduce);
  const Value start = op.getDpsInitOperand(0)->get();
  startFromEmpty(op);
  return combineAfter(op, start, [&](OpBuilder& body, Location location, Value left, Value right) {
    if (!isa<arith::OrIOp, arith::XOrIOp>(combiner))
      return createSum(body, location, left, right);
    return Value(
        body.create(location, combiner->getName().getIdentifier(), {left, right}, left.getType())
            ->getResult(0));
  });
}

}  // namespace spargo::compiler
