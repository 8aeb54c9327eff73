#include "compiler/builders.h"

#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

template <typename IntegerOp, typename FloatOp, typename ComplexOp>
Value createByType(OpBuilder& builder, Location location, Value left, Value right) {
  if (isa<ComplexType>(left.getType()))
    return ComplexOp::create(builder, location, left, right);
  if (isa<FloatType>(left.getType()))
    return FloatOp::create(builder, location, left, right);
  return IntegerOp::create(builder, location, left, right);
}

}  // namespace

Value createNumber(OpBuilder& builder, Location location, Type type, int64_t value) {
  const auto real = static_cast<double>(value);
  if (const auto pair = dyn_cast<ComplexType>(type))
    return complex::ConstantOp::create(
        builder, location, type,
        builder.getArrayAttr({builder.getFloatAttr(pair.getElementType(), real),
                              builder.getFloatAttr(pair.getElementType(), 0.0)}));
  if (isa<FloatType>(type))
    return arith::ConstantOp::create(builder, location, builder.getFloatAttr(type, real));
  return arith::ConstantOp::create(builder, location, builder.getIntegerAttr(type, value));
}

Value createSum(OpBuilder& builder, Location location, Value left, Value right) {
  return createByType<arith::AddIOp, arith::AddFOp, complex::AddOp>(builder, location, left, right);
}

Value createProduct(OpBuilder& builder, Location location, Value left, Value right) {
  if (!left || !right)
    return left ? left : right;
  return createByType<arith::MulIOp, arith::MulFOp, complex::MulOp>(builder, location, left, right);
}

bool isAddition(Operation* op) {
  return isa_and_present<arith::AddFOp, arith::AddIOp, complex::AddOp>(op);
}

bool isSubtraction(Operation* op) {
  return isa_and_present<arith::SubFOp, arith::SubIOp, complex::SubOp>(op);
}

Value createConversion(OpBuilder& builder, Location location, Value tensor, RankedTensorType type) {
  const auto from = cast<RankedTensorType>(tensor.getType());
  if (from.getEncoding() == type.getEncoding() && from.getElementType() == type.getElementType())
    return builder.createOrFold<tensor::CastOp>(location, type, tensor);
  return ConvertOp::create(builder, location, type, tensor);
}

LogicalResult castAcrossFormats(tensor::CastOp op, PatternRewriter& rewriter) {
  const Type from = op.getSource().getType();
  if (sparse_tensor::getSparseTensorEncoding(from) ==
          sparse_tensor::getSparseTensorEncoding(op.getType()) ||
      !isa<RankedTensorType>(from) || !isa<RankedTensorType>(op.getType()))
    return failure();
  rewriter.replaceOpWithNewOp<ConvertOp>(op, op.getType(), op.getSource());
  return success();
}

Value createMap(OpBuilder& builder, Location location, ValueRange operands, Type element,
                ElementOp compute) {
  const RankedTensorType type = cast<RankedTensorType>(operands.front().getType()).clone(element);
  return linalg::GenericOp::create(
             builder, location, type, operands,
             createEmptyLike(builder, location, operands.front(), type),
             SmallVector<AffineMap>(operands.size() + 1,
                                    builder.getMultiDimIdentityMap(type.getRank())),
             SmallVector<utils::IteratorType>(type.getRank(), utils::IteratorType::parallel),
             [&](OpBuilder& body, Location, ValueRange items) {
               linalg::YieldOp::create(body, location, compute(body, location, items.drop_back()));
             })
      .getResult(0);
}

Value createElementwise(OpBuilder& builder, Location location, Value left, Value right,
                        PairOp combine) {
  return createMap(builder, location, {left, right}, getElementTypeOrSelf(left),
                   [&](OpBuilder& body, Location, ValueRange items) {
                     return combine(body, location, items[0], items[1]);
                   });
}

Value createChoice(OpBuilder& builder, Location location, Value condition,
                   function_ref<Value(OpBuilder&)> whenTrue, Value whenFalse) {
  return scf::IfOp::create(
             builder, location, condition,
             [&](OpBuilder& inner, Location) {
               scf::YieldOp::create(inner, location, whenTrue(inner));
             },
             [&](OpBuilder& inner, Location) { scf::YieldOp::create(inner, location, whenFalse); })
      .getResult(0);
}

RankedTensorType compressedType(RankedTensorType type, ArrayRef<unsigned> order, bool denseFirst) {
  using sparse_tensor::LevelFormat;
  SmallVector<sparse_tensor::LevelType> levels(order.size(), LevelFormat::Compressed);
  if (denseFirst)
    levels.front() = LevelFormat::Dense;
  return type.cloneWithEncoding(sparse_tensor::SparseTensorEncodingAttr::get(
      type.getContext(), levels, AffineMap::getPermutationMap(order, type.getContext())));
}

}  // namespace spargo::compiler
