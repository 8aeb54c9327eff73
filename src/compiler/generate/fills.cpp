#include "compiler/generate/fills.h"

#include "compiler/dialect/dialect.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace spargo::compiler {

void turnSplatsIntoFills(Operation* root) {
  root->walk([](linalg::GenericOp op) {
    OpBuilder builder(op);
    for (OpOperand& operand : op->getOpOperands()) {
      SplatElementsAttr splat;
      if (!isTensor(operand.get().getType()) || isSparse(operand.get().getType()) ||
          !matchPattern(operand.get(), m_Constant(&splat)))
        continue;
      const Attribute number = splat.getSplatValue<Attribute>();
      const Value scalar =
          isa<ArrayAttr>(number)
              ? Value(complex::ConstantOp::create(builder, op.getLoc(), splat.getElementType(),
                                                  cast<ArrayAttr>(number)))
              : arith::ConstantOp::create(builder, op.getLoc(), cast<TypedAttr>(number));
      const Value empty = createEmptyLike(builder, op.getLoc(), operand.get(),
                                          cast<RankedTensorType>(splat.getType()));
      operand.set(linalg::FillOp::create(builder, op.getLoc(), scalar, empty).getResult(0));
    }
  });
}

FailureOr<linalg::GenericOp> generaliseFill(RewriterBase& rewriter, linalg::FillOp fill) {
  auto type = dyn_cast<RankedTensorType>(fill.output().getType());
  if (!type || isSparse(type) || type.getElementType() != fill.value().getType())
    return failure();
  rewriter.setInsertionPoint(fill);
  const SmallVector<utils::IteratorType> loops(type.getRank(), utils::IteratorType::parallel);
  return rewriter.replaceOpWithNewOp<linalg::GenericOp>(
      fill, type, ValueRange(), fill.output(), rewriter.getMultiDimIdentityMap(type.getRank()),
      loops, [&](OpBuilder& body, Location location, ValueRange) {
        linalg::YieldOp::create(body, location, fill.value());
      });
}

}  // namespace spargo::compiler
