// The ops that change how values are held: "number", "convert", "fill" and "reshape".

#include "frontend/expression/scalars.h"
#include "frontend/recording/builder.h"
#include "support/format_names.h"

using namespace mlir;

namespace spargo::frontend {
namespace {

Value asNumber(RecordingBuilder& builder, const Built& scalar) {
  require(scalar.operand.shape.empty(), "expected one number, but got a tensor of rank ",
          scalar.operand.shape.size());
  return scalar.operand.isNumber ? scalar.value
                                 : tensor::ExtractOp::create(builder, scalar.value, ValueRange());
}

SmallVector<Value> sizesOf(RecordingBuilder& builder, ArrayRef<Built> numbers) {
  return llvm::map_to_vector(numbers, [&](const Built& size) -> Value {
    return arith::IndexCastOp::create(builder, builder.getIndexType(), asNumber(builder, size));
  });
}

/// The scalar as a plain number of this type.
Value castScalar(RecordingBuilder& builder, const Built& scalar, Number to) {
  const Number from = scalar.operand.number;
  require(!isComplex(from.element) || isComplex(to.element) || to.element == ElementType::I1,
          "a cast to ", to, " would drop the imaginary part; take real() or abs() first");
  return expression::Scalars(builder).cast(asNumber(builder, scalar), from, to);
}

SmallVector<ReassociationIndices> oneGroupOf(int64_t rank) {
  return {llvm::to_vector<2>(llvm::seq(rank))};
}

}  // namespace

Builts buildNumber(RecordingBuilder& builder, const RecordedOp& op, ArrayRef<Built> operands) {
  const Number to = numberOf(op.attributes.at(0).integer(), op.attributes.at(1).integer() != 0);
  return {{castScalar(builder, operands.front(), to), {.number = to, .isNumber = true}}};
}

Builts buildConvert(RecordingBuilder& builder, const RecordedOp& op, ArrayRef<Built> operands) {
  Operand result = operands.front().operand;
  result.format = parseFormat(op.attributes.at(0).text(), result.shape.size());
  return {{sparse_tensor::ConvertOp::create(builder, typeOf(builder.getContext(), result),
                                            operands.front().value),
           result}};
}

Builts buildFill(RecordingBuilder& builder, const RecordedOp& op, ArrayRef<Built> operands) {
  const Operand result{.number = numberOf(op.attributes.at(0).integer()),
                       .shape = Shape(operands.size() - 1, -1)};
  const Value number = castScalar(builder, operands.front(), result.number);
  const Value empty = tensor::EmptyOp::create(builder, typeOf(builder.getContext(), result),
                                              sizesOf(builder, operands.drop_front()));
  return {{linalg::FillOp::create(builder, number, empty).getResult(0), result}};
}

Builts buildReshape(RecordingBuilder& builder, const RecordedOp&, ArrayRef<Built> operands) {
  const Built& source = operands.front();
  const std::size_t from = source.operand.shape.size(), to = operands.size() - 1;
  require(from > 0 && to > 0 && source.operand.format.isDense(),
          "a reshape is from one dense tensor to another, neither of rank 0");
  const Operand result{.number = source.operand.number, .shape = Shape(to, -1)};
  Value value = source.value;
  if (from > 1)
    value = tensor::CollapseShapeOp::create(builder, value, oneGroupOf(from));
  if (to > 1)
    value = tensor::ExpandShapeOp::create(
        builder, typeOf(builder.getContext(), result), value, oneGroupOf(to),
        getAsOpFoldResult(sizesOf(builder, operands.drop_front())));
  return {{value, result}};
}

}  // namespace spargo::frontend
