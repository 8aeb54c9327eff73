#include "compiler/stored_entries.h"

#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

RankedTensorType vectorOf(Type element) {
  return RankedTensorType::get({ShapedType::kDynamic}, element);
}

Type elementOf(Value tensor) { return cast<ShapedType>(tensor.getType()).getElementType(); }

}  // namespace

Value createStoredValues(OpBuilder& builder, Location location, Value tensor) {
  return StoredArrayOp::create(builder, location, vectorOf(elementOf(tensor)), tensor,
                               IntegerAttr());
}

Value createWithValues(OpBuilder& builder, Location location, Value like, Value values) {
  return WithValuesOp::create(builder, location,
                              cast<RankedTensorType>(like.getType()).clone(elementOf(values)),
                              values, like);
}

Value createForEachEntry(OpBuilder& builder, Location location, Value tensor, Value number) {
  const Value count = sparse_tensor::NumberOfEntriesOp::create(builder, location, tensor);
  const Value empty = tensor::EmptyOp::create(builder, location, vectorOf(number.getType()), count);
  return linalg::FillOp::create(builder, location, number, empty).getResult(0);
}

Value createWhereStored(OpBuilder& builder, Location location, Value gate, Value value,
                        bool keepsLeft) {
  auto both = sparse_tensor::BinaryOp::create(builder, location, value.getType(), gate, value,
                                              keepsLeft, false);
  const OpBuilder::InsertionGuard guard(builder);
  Block* overlap = builder.createBlock(&both.getOverlapRegion(), {},
                                       {gate.getType(), value.getType()}, {location, location});
  sparse_tensor::YieldOp::create(builder, location, overlap->getArgument(1));
  return both;
}

Value createIfPresent(OpBuilder& builder, Location location, Value element, Value number) {
  auto choice = sparse_tensor::UnaryOp::create(builder, location, number.getType(), element);
  const OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&choice.getPresentRegion(), {}, element.getType(), location);
  sparse_tensor::YieldOp::create(builder, location, number);
  return choice;
}

}  // namespace spargo::compiler
