#include "compiler/distribute/splits.h"

#include "compiler/dialect/dialect.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace spargo::compiler {

std::optional<unsigned> Splits::of(Value value) const {
  const auto found = dimensions_.find(value);
  return found == dimensions_.end() ? std::nullopt : std::optional(found->second);
}

void Splits::set(Value value, std::optional<unsigned> dimension) {
  if (dimension)
    dimensions_[value] = *dimension;
}

bool Splits::isPartial(Value tensor, unsigned dimension) const {
  return of(tensor) == dimension || (of(tensor) && isSparse(tensor.getType()));
}

void Splits::useWholeSizes(Operation* op) const {
  op->walk([&](Operation* user) {
    for (OpOperand& operand : user->getOpOperands()) {
      const Type type = operand.get().getType();
      if (isTensor(type) || !of(operand.get()))
        continue;
      const Value whole = extentOf(operand.get()).whole;
      OpBuilder builder(user);
      operand.set(getValueOrCreateCastToIndexLike(builder, user->getLoc(), type, whole));
    }
  });
}

Extent extentOf(Value size) {
  // Where the size is known, so that a loop does not ask on every trip.
  ImplicitLocOpBuilder builder(size.getLoc(), size.getContext());
  builder.setInsertionPointAfterValue(size);
  const auto scalar = RankedTensorType::get({}, builder.getI64Type());
  auto op = ExtentOp::create(builder, TypeRange{scalar, scalar},
                             ValueRange{getValueOrCreateCastToIndexLike(
                                 builder, size.getLoc(), builder.getI64Type(), size)});
  const auto asIndex = [&](Value tensor) -> Value {
    return arith::IndexCastOp::create(builder, builder.getIndexType(),
                                      tensor::ExtractOp::create(builder, tensor, ValueRange()));
  };
  return {asIndex(op.getFirst()), asIndex(op.getWhole())};
}

Value sizeOf(ImplicitLocOpBuilder& builder, Value tensor, unsigned dimension) {
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointAfterValue(tensor);
  return tensor::DimOp::create(builder, tensor, static_cast<int64_t>(dimension));
}

namespace {

RankedTensorType withDynamicSize(Value tensor, unsigned dimension) {
  const auto type = cast<RankedTensorType>(tensor.getType());
  SmallVector<int64_t> shape(type.getShape());
  shape[dimension] = ShapedType::kDynamic;
  return type.clone(shape);
}

}  // namespace

Value emptyWith(ImplicitLocOpBuilder& builder, Value tensor, unsigned dimension, Value size) {
  const RankedTensorType type = withDynamicSize(tensor, dimension);
  SmallVector<Value> sizes;
  for (const int64_t each : llvm::seq(type.getRank()))
    if (type.isDynamicDim(each))
      sizes.push_back(each == dimension ? size : builder.createOrFold<tensor::DimOp>(tensor, each));
  return tensor::EmptyOp::create(builder, type, sizes);
}

Value ownPart(ImplicitLocOpBuilder& builder, Value tensor, unsigned dimension, Value size) {
  if (isEmptyTensor(tensor))
    return emptyWith(builder, tensor, dimension, size);
  const Extent extent = extentOf(size);
  CheckSizeOp::create(builder, builder.createOrFold<tensor::DimOp>(tensor, dimension),
                      builder.getStringAttr("a tensor that every rank has"), extent.whole,
                      builder.getStringAttr("the split one that it meets"));
  Value number;
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    number = fill.value();
  if (auto splat = tensor.getDefiningOp<tensor::SplatOp>())
    number = splat.getInput();
  if (number)
    return linalg::FillOp::create(builder, number, emptyWith(builder, tensor, dimension, size))
        .getResult(0);

  const RankedTensorType type = withDynamicSize(tensor, dimension);
  SmallVector<Value> offsets(type.getRank(), arith::ConstantIndexOp::create(builder, 0)), sizes;
  const SmallVector<Value> strides(type.getRank(), arith::ConstantIndexOp::create(builder, 1));
  for (const int64_t each : llvm::seq(type.getRank()))
    sizes.push_back(each == dimension ? size : builder.createOrFold<tensor::DimOp>(tensor, each));
  offsets[dimension] = extent.first;
  return SliceOp::create(builder, type, tensor, offsets, sizes, strides, UnitAttr());
}

ValueRange ghostBlocksOf(ImplicitLocOpBuilder& builder, const Splits& splits, ValueRange matrices) {
  const auto ghosted =
      llvm::map_to_vector(matrices, [&](Value matrix) { return splits.of(matrix) == 0 ? 1 : 0; });
  return GhostBlocksOp::create(builder, matrices.getTypes(), matrices,
                               builder.getDenseI32ArrayAttr(ghosted))
      .getResults();
}

InFlightDiagnostic refuse(Operation* op) {
  return emitError(op->getLoc()) << "this has no distributed form: ";
}

}  // namespace spargo::compiler
