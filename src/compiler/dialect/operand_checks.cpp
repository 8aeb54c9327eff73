#include "compiler/dialect/operand_checks.h"

#include "compiler/dialect/builders.h"
#include "compiler/dialect/dialect.h"
#include "compiler/dialect/size_checks.h"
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
  for (const Value size : sizesFromShapeOperand(builder, op))
    after = arithmetic.mul(after, size);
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

void buildPaddingChecks(OpBuilder& builder, tensor::PadOp op) {
  const Location location = op.getLoc();
  Value least = arith::ConstantIndexOp::create(builder, location, 0);
  const Value zero = least;
  for (const auto& side : {op.getMixedLowPad(), op.getMixedHighPad()})
    for (const Value padding : getValueOrCreateConstantIndexOp(builder, location, side))
      least = arith::MinSIOp::create(builder, location, least, padding);
  cf::AssertOp::create(
      builder, location,
      arith::CmpIOp::create(builder, location, arith::CmpIPredicate::eq, least, zero),
      "a padding is negative; use tensor.extract_slice to cut a tensor");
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
