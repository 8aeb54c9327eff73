#include "compiler/outline/operand_checks.h"

#include "compiler/dialect/dialect.h"
#include "compiler/dialect/size_checks.h"
#include "llvm/Support/FormatVariadic.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// A slice's first and last elements must lie within the whole, unless it has none.
void buildSliceChecks(OpBuilder& builder, OffsetSizeAndStrideOpInterface slice, Value whole) {
  const Location location = slice.getLoc();
  const auto values = [&](ArrayRef<OpFoldResult> mixed) {
    return getValueOrCreateConstantIndexOp(builder, location, mixed);
  };
  const auto offsets = values(slice.getMixedOffsets());
  const auto sizes = values(slice.getMixedSizes());
  const auto strides = values(slice.getMixedStrides());
  const Value zero = arith::ConstantIndexOp::create(builder, location, 0);
  const Value one = arith::ConstantIndexOp::create(builder, location, 1);
  for (const auto [dimension, size] : llvm::enumerate(sizes)) {
    const OpBuilder::InsertionGuard guard(builder);
    const Value some =
        arith::CmpIOp::create(builder, location, arith::CmpIPredicate::ne, size, zero);
    builder.setInsertionPointToStart(scf::IfOp::create(builder, location, some).thenBlock());
    ArithBuilder arithmetic(builder, location);
    const Value limit = tensor::DimOp::create(builder, location, whole, dimension);
    const Value span = arithmetic.mul(arithmetic.sub(size, one), strides[dimension]);
    for (const Value index : {offsets[dimension], arithmetic.add(offsets[dimension], span)})
      CheckIndexOp::create(builder, location, index, limit);
  }
}

void buildInsertedSizeChecks(OpBuilder& builder, tensor::InsertSliceOp op) {
  const Location location = op.getLoc();
  const llvm::SmallBitVector dropped = op.getDroppedDims();
  int64_t own = 0;
  for (const auto [dimension, size] : llvm::enumerate(op.getMixedSizes())) {
    if (dropped[dimension])
      continue;
    CheckSizeOp::create(
        builder, location, tensor::DimOp::create(builder, location, op.getSource(), own),
        llvm::formatv("dimension {0} of the source", own).str(),
        getValueOrCreateConstantIndexOp(builder, location, size), "that of the slice");
    ++own;
  }
}

void buildConcatenationChecks(OpBuilder& builder, Operation* op, int64_t joined) {
  for (const int64_t dimension :
       llvm::seq(cast<ShapedType>(op->getResult(0).getType()).getRank())) {
    const auto size = [&](unsigned input) -> Value {
      return tensor::DimOp::create(builder, op->getLoc(), op->getOperand(input), dimension);
    };
    const auto name = [&](unsigned input) {
      return llvm::formatv("dimension {0} of input {1}", dimension, input + 1).str();
    };
    for (unsigned input = 1; input < op->getNumOperands() && dimension != joined; ++input)
      CheckSizeOp::create(builder, op->getLoc(), size(0), name(0), size(input), name(input));
  }
}

void buildReshapeCheck(OpBuilder& builder, tensor::ReshapeOp op) {
  const Location location = op.getLoc();
  ArithBuilder arithmetic(builder, location);
  Value before = arith::ConstantIndexOp::create(builder, location, 1);
  Value after = before;
  for (const int64_t dimension : llvm::seq(op.getSource().getType().getRank()))
    before =
        arithmetic.mul(before, tensor::DimOp::create(builder, location, op.getSource(), dimension));
  for (const int64_t dimension : llvm::seq(op.getType().getRank())) {
    const Value place = arith::ConstantIndexOp::create(builder, location, dimension);
    const Value size = tensor::ExtractOp::create(builder, location, op.getShape(), place);
    after = arithmetic.mul(
        after, getValueOrCreateCastToIndexLike(builder, location, place.getType(), size));
  }
  CheckSizeOp::create(builder, location, before, "the source's element count", after,
                      "that of the shape");
}

}  // namespace

void buildOperandChecks(OpBuilder& builder, Operation* op) {
  llvm::TypeSwitch<Operation*>(op)
      .Case([&](linalg::LinalgOp loops) { buildSizeChecks(builder, loops); })
      .Case([&](tensor::ExtractSliceOp slice) {
        buildSliceChecks(builder, slice, slice.getSource());
      })
      .Case([&](tensor::InsertSliceOp slice) {
        buildSliceChecks(builder, slice, slice.getDest());
        buildInsertedSizeChecks(builder, slice);
      })
      .Case([&](tensor::ConcatOp all) { buildConcatenationChecks(builder, op, all.getDim()); })
      .Case([&](sparse_tensor::ConcatenateOp all) {
        buildConcatenationChecks(builder, op, all.getDimension());
      })
      .Case([&](tensor::ReshapeOp reshape) { buildReshapeCheck(builder, reshape); });
}

}  // namespace spargo::compiler
