#include "compiler/checks/operand_checks.h"

#include "compiler/builders.h"
#include "compiler/checks/size_checks.h"
#include "compiler/dialect/dialect.h"
#include "llvm/Support/FormatVariadic.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

void buildIndexChecks(OpBuilder& builder, Location location, Value tensor, ValueRange indices) {
  for (const auto [dimension, index] : llvm::enumerate(indices))
    CheckIndexOp::create(builder, location, index,
                         tensor::DimOp::create(builder, location, tensor, dimension));
}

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

/// A result's type may state a size that follows from the operands only at run time.
void buildResultCheck(OpBuilder& builder, Operation* op, int64_t dimension, Value size) {
  const auto type = cast<ShapedType>(op->getResult(0).getType());
  if (!type.isDynamicDim(dimension))
    CheckSizeOp::create(
        builder, op->getLoc(),
        arith::ConstantIndexOp::create(builder, op->getLoc(), type.getDimSize(dimension)),
        llvm::formatv("dimension {0} of the result", dimension).str(), size,
        "what the operands give");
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
    Value whole = size(0);
    for (unsigned input = 1; input < op->getNumOperands(); ++input) {
      if (dimension == joined)
        whole = createSum(builder, op->getLoc(), whole, size(input));
      else
        CheckSizeOp::create(builder, op->getLoc(), whole, name(0), size(input), name(input));
    }
    buildResultCheck(builder, op, dimension, whole);
  }
}

Value elementCount(OpBuilder& builder, Location location, Value tensor) {
  Value count = arith::ConstantIndexOp::create(builder, location, 1);
  for (const int64_t dimension : llvm::seq(cast<ShapedType>(tensor.getType()).getRank()))
    count = createProduct(builder, location, count,
                          tensor::DimOp::create(builder, location, tensor, dimension));
  return count;
}

void buildReshapeCheck(OpBuilder& builder, tensor::ReshapeOp op) {
  const Location location = op.getLoc();
  ArithBuilder arithmetic(builder, location);
  const Value before = elementCount(builder, location, op.getSource());
  Value after = arith::ConstantIndexOp::create(builder, location, 1);
  for (const auto [dimension, size] : llvm::enumerate(sizesFromShapeOperand(builder, op))) {
    buildResultCheck(builder, op, static_cast<int64_t>(dimension), size);
    after = arithmetic.mul(after, size);
  }
  CheckSizeOp::create(builder, location, before, "the source's element count", after,
                      "that of the shape");
}

void buildExpansionChecks(OpBuilder& builder, tensor::ExpandShapeOp op) {
  const Location location = op.getLoc();
  const auto sizes = getValueOrCreateConstantIndexOp(builder, location, op.getMixedOutputShape());
  for (const auto [dimension, group] : llvm::enumerate(op.getReassociationIndices())) {
    Value product;
    for (const int64_t part : group)
      product = createProduct(builder, location, product, sizes[part]);
    CheckSizeOp::create(builder, location,
                        tensor::DimOp::create(builder, location, op.getSrc(), dimension),
                        llvm::formatv("dimension {0} of the source", dimension).str(), product,
                        "the product of its parts");
  }
}

/// The enabled lanes of a gather or a scatter count elements on from the place of its offsets.
template <typename Op>
void buildLaneChecks(OpBuilder& outer, Op op) {
  if (!isTensor(op.getBase().getType()))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), outer);
  Value first = arith::ConstantIndexOp::create(builder, 0);
  for (const auto [dimension, offset] : llvm::enumerate(op.getOffsets())) {
    const Value size = tensor::DimOp::create(builder, op.getBase(), dimension);
    first = arith::AddIOp::create(builder, arith::MulIOp::create(builder, first, size), offset);
  }
  const Value count = elementCount(builder, op.getLoc(), op.getBase());
  const int64_t lanes = op.getIndexVectorType().getNumElements();
  const auto flattened = [&](Value vector) {
    const auto flat = VectorType::get(lanes, getElementTypeOrSelf(vector));
    return builder.createOrFold<vector::ShapeCastOp>(flat, vector);
  };
  const Value indices = flattened(op.getIndices()), mask = flattened(op.getMask());
  for (const int64_t lane : llvm::seq(lanes)) {
    const OpBuilder::InsertionGuard guard(builder);
    const Value enabled = vector::ExtractOp::create(builder, mask, lane);
    builder.setInsertionPointToStart(scf::IfOp::create(builder, enabled).thenBlock());
    const Value index = getValueOrCreateCastToIndexLike(
        builder, op.getLoc(), first.getType(), vector::ExtractOp::create(builder, indices, lane));
    CheckIndexOp::create(builder, arith::AddIOp::create(builder, first, index), count);
  }
}

/// The lengths of a sparse tensor's arrays, in the order in which sparse_tensor.disassemble has
/// them.
SmallVector<Value> arrayLengths(OpBuilder& builder, Location location, Value tensor) {
  using namespace sparse_tensor;
  const SparseTensorType type = getSparseTensorType(tensor);
  SmallVector<Value> arrays;
  for (const Level level : llvm::seq(std::min(type.getLvlRank(), type.getAoSCOOStart() + 1))) {
    if (type.isWithPos(level))
      arrays.push_back(ToPositionsOp::create(builder, location, tensor, level));
    if (level == type.getAoSCOOStart())
      arrays.push_back(ToCoordinatesBufferOp::create(builder, location, tensor));
    else if (type.isWithCrd(level))
      arrays.push_back(ToCoordinatesOp::create(builder, location, tensor, level));
  }
  arrays.push_back(ToValuesOp::create(builder, location, tensor));
  return llvm::map_to_vector(arrays, [&](Value array) -> Value {
    return memref::DimOp::create(builder, location, array, 0);
  });
}

void buildRoomChecks(OpBuilder& builder, sparse_tensor::DisassembleOp op) {
  const Location location = op.getLoc();
  const SmallVector<Value> buffers(op->getOperands().drop_front());
  for (const auto [number, length] :
       llvm::enumerate(arrayLengths(builder, location, op.getTensor()))) {
    const Value room = elementCount(builder, location, buffers[number]);
    CheckSizeOp::create(builder, location, arith::MinUIOp::create(builder, location, room, length),
                        llvm::formatv("the size of output buffer {0}", number + 1).str(), length,
                        "that of the array to go into it");
  }
}

void buildOwnChecks(OpBuilder& builder, Operation* op) {
  llvm::TypeSwitch<Operation*>(op)
      .Case([&](linalg::LinalgOp loops) {
        if (loops.hasPureTensorSemantics())
          buildSizeChecks(builder, loops);
      })
      .Case([&](tensor::ExtractOp read) {
        buildIndexChecks(builder, op->getLoc(), read.getTensor(), read.getIndices());
      })
      .Case([&](tensor::InsertOp write) {
        buildIndexChecks(builder, op->getLoc(), write.getDest(), write.getIndices());
      })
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
      .Case([&](tensor::ReshapeOp reshape) { buildReshapeCheck(builder, reshape); })
      .Case([&](tensor::ExpandShapeOp expansion) { buildExpansionChecks(builder, expansion); })
      .Case<vector::GatherOp, vector::ScatterOp>(
          [&](auto lanes) { buildLaneChecks(builder, lanes); })
      .Case([&](tensor::PadOp pad) { buildPaddingChecks(builder, pad); })
      .Case([&](sparse_tensor::DisassembleOp parts) { buildRoomChecks(builder, parts); });
}

}  // namespace

SmallVector<Value> sizesFromShapeOperand(OpBuilder& builder, tensor::ReshapeOp op) {
  return llvm::map_to_vector(llvm::seq(op.getType().getRank()), [&](int64_t dimension) {
    const Value place = arith::ConstantIndexOp::create(builder, op.getLoc(), dimension);
    const Value size = tensor::ExtractOp::create(builder, op.getLoc(), op.getShape(), place);
    return getValueOrCreateCastToIndexLike(builder, op.getLoc(), place.getType(), size);
  });
}

void buildPaddingChecks(OpBuilder& builder, tensor::PadOp op) {
  const Location location = op.getLoc();
  Value least = arith::ConstantIndexOp::create(builder, location, 0);
  const Value zero = least;
  for (const int64_t dimension : llvm::seq(op.getType().getRank())) {
    Value size = tensor::DimOp::create(builder, location, op.getSource(), dimension);
    for (const auto& side : {op.getMixedLowPad(), op.getMixedHighPad()}) {
      const Value padding = getValueOrCreateConstantIndexOp(builder, location, side[dimension]);
      least = arith::MinSIOp::create(builder, location, least, padding);
      size = createSum(builder, location, size, padding);
    }
    buildResultCheck(builder, op, dimension, size);
  }
  cf::AssertOp::create(
      builder, location,
      arith::CmpIOp::create(builder, location, arith::CmpIPredicate::eq, least, zero),
      "a padding is negative; use tensor.extract_slice to cut a tensor");
}

void buildTransferChecks(VectorTransferOpInterface op) {
  Operation* mask = dyn_cast<vector::MaskOp>(op->getParentOp());
  ImplicitLocOpBuilder builder(op.getLoc(), mask ? mask : op);
  const auto constant = [&](int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  };
  for (const auto [dimension, first] : llvm::enumerate(op.getIndices())) {
    const Value size = tensor::DimOp::create(builder, op.getBase(), dimension);
    const auto along =
        op.getPermutationMap().getResultPosition(builder.getAffineDimExpr(dimension));
    if (along && (!op.isDimInBounds(*along) || mask || op.getMask())) {
      // The op leaves out what lies past the end, but not what lies before the start.
      CheckIndexOp::create(builder, arith::MinSIOp::create(builder, first, constant(0)),
                           arith::MaxSIOp::create(builder, size, constant(1)));
      continue;
    }
    const Value span = constant(along ? op.getVectorType().getDimSize(*along) - 1 : 0);
    CheckIndexOp::create(builder, first, size);
    CheckIndexOp::create(builder, arith::AddIOp::create(builder, first, span), size);
  }
}

void buildOperandChecks(OpBuilder& builder, Operation* op) {
  for (Region& region : op->getRegions())
    region.walk([](Operation* nested) {
      OpBuilder inside(nested);
      buildOwnChecks(inside, nested);
    });
  buildOwnChecks(builder, op);
}

}  // namespace spargo::compiler
