#include "compiler/recognise/scalings.h"

#include "compiler/builders.h"
#include "mlir/IR/Dominance.h"

using namespace mlir;

namespace spargo::compiler {

bool isFreeScale(Value scale) {
  if (!scale || scale.getType().isIntOrIndex())
    return true;
  FloatAttr real;
  if (auto pair = scale.getDefiningOp<complex::ConstantOp>();
      pair && cast<FloatAttr>(pair.getValue()[1]).getValue().isZero())
    real = cast<FloatAttr>(pair.getValue()[0]);
  return (real || matchPattern(scale, m_Constant(&real))) && std::abs(real.getValueAsDouble()) == 1;
}

bool hasUnscaledSums(ProductOp op) {
  return isFreeScale(op.getAlpha()) && isFreeScale(op.getScaleTerms());
}

void mergeScale(OpBuilder& builder, ProductOp op, MutableOperandRange number, Value scale) {
  if (!scale)
    return;
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(op);
  number.assign(
      createProduct(builder, op.getLoc(), number.empty() ? Value() : number[0].get(), scale));
}

Value createScaled(OpBuilder& builder, Location location, Value tensor, Value scale) {
  if (!scale)
    return tensor;
  return createMap(builder, location, tensor, scale.getType(),
                   [&](OpBuilder& body, Location, ValueRange items) {
                     return createProduct(body, location, scale, items[0]);
                   });
}

void scaleBeforehand(ProductOp op, unsigned side) {
  const Value factor = op->getOperand(side), scale = scaleOf(op, side);
  if (!scale)
    return;
  // In the outermost block that has both, so that a loop does not repeat it.
  Operation* place = op;
  const DominanceInfo dominance;
  while (isa<scf::ForOp, scf::WhileOp>(place->getParentOp()) &&
         dominance.properlyDominates(factor, place->getParentOp()) &&
         dominance.properlyDominates(scale, place->getParentOp()))
    place = place->getParentOp();
  OpBuilder builder(place);
  op->setOperand(side, createScaled(builder, op.getLoc(), factor, scale));
  scaleOperand(op, side).clear();
}

void copySumScales(ProductOp from, ProductOp to) {
  if (from.getScaleTerms())
    to.getScaleTermsMutable().assign(from.getScaleTerms());
  if (from.getAlpha())
    to.getAlphaMutable().assign(from.getAlpha());
}

void overwriteOut(OpBuilder& builder, ProductOp op) {
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(op);
  op.getBetaMutable().assign(
      createNumber(builder, op.getLoc(), op.getOut().getType().getElementType(), 0));
}

}  // namespace spargo::compiler
