// Ops that make tensors, ask their sizes, or change their form.

#include "compiler/lower/lowerings.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// The first `count` elements as the runtime stores them.
std::string bytesOf(DenseElementsAttr elements, int64_t count) {
  std::string bytes;
  if (elements.getElementType().isInteger(1)) {
    bytes.assign(elements.value_begin<bool>(), elements.value_begin<bool>() + count);
    return bytes;
  }
  const ArrayRef<char> raw = elements.getRawData();
  for (int64_t copies = elements.isSplat() ? count : 1; copies > 0; --copies)
    bytes.append(raw.begin(), raw.end());
  return bytes;
}

Value bytesOf(AbiCalls& abi, DenseElementsAttr elements) {
  return abi.bytes(bytesOf(elements, elements.getNumElements()));
}

Replacement lowerConstant(arith::ConstantOp op, AbiCalls& abi) {
  const Value type = abi.typeOf(op.getType());
  if (const auto sparse = dyn_cast<SparseElementsAttr>(op.getValue()))
    return {abi.callHere("spargoSparseConstant", op.getType(),
                         {type, abi.i64(sparse.getValues().getNumElements()),
                          bytesOf(abi, sparse.getIndices()), bytesOf(abi, sparse.getValues())})};

  const auto dense = dyn_cast<DenseElementsAttr>(op.getValue());
  const bool isSplat = dense && dense.isSplat();
  Value values;
  if (dense) {
    values = isSplat ? abi.bytes(bytesOf(dense, 1)) : bytesOf(abi, dense);
  } else {
    const ArrayRef<char> blob = cast<DenseResourceElementsAttr>(op.getValue()).getData();
    values = abi.bytes({blob.data(), blob.size()});
  }
  return {abi.callHere("spargoConstant", op.getType(), {type, values, abi.i32(isSplat)})};
}

Value sizesOnStack(AbiCalls& abi, ArrayRef<OpFoldResult> sizes) {
  return abi.onStack(llvm::map_to_vector(sizes, [&](OpFoldResult size) {
    return isa<Value>(size) ? cast<Value>(size) : abi.i64(*getConstantIntValue(size));
  }));
}

Replacement lowerEmpty(tensor::EmptyOp op, AbiCalls& abi) {
  return {abi.callHere("spargoEmpty", op.getType(),
                       {abi.typeOf(op.getType()), sizesOnStack(abi, op.getMixedSizes())})};
}

Replacement lowerRank(tensor::RankOp op, AbiCalls& abi) {
  return {abi.call("spargoRank", op.getType(), op.getTensor())};
}

Replacement lowerDim(tensor::DimOp op, AbiCalls& abi) {
  const auto type = dyn_cast<RankedTensorType>(op.getSource().getType());
  const int64_t dimension = op.getConstantIndex().value_or(-1);
  if (type && dimension >= 0 && dimension < type.getRank())
    return {abi.size(op.getSource(), dimension)};
  return {abi.callHere("spargoSize", op.getType(), op->getOperands())};
}

Replacement lowerLevelSize(sparse_tensor::LvlOp op, AbiCalls& abi) {
  return {abi.callHere("spargoLevelSize", op.getType(), op->getOperands())};
}

Replacement lowerEntryCount(sparse_tensor::NumberOfEntriesOp op, AbiCalls& abi) {
  return {abi.callHere("spargoEntryCount", op.getType(), op.getTensor())};
}

Replacement lowerCast(tensor::CastOp op, AbiCalls& abi) {
  if (isa<RankedTensorType>(op.getType()) &&
      !tensor::preservesStaticInformation(op.getType(), op.getSource().getType()))
    abi.callHere("spargoCheckShape", {}, {op.getSource(), abi.typeOf(op.getType())});
  return {abi.fromC(op.getSource(), op.getType())};
}

Replacement reshape(AbiCalls& abi, Value source, Type type, int64_t rank, Value sizes) {
  return {abi.callHere("spargoReshape", type, {source, abi.i32(rank), sizes})};
}

Replacement lowerExpandShape(tensor::ExpandShapeOp op, AbiCalls& abi) {
  return reshape(abi, op.getSrc(), op.getType(), op.getType().getRank(),
                 sizesOnStack(abi, op.getMixedOutputShape()));
}

Replacement lowerCollapseShape(tensor::CollapseShapeOp op, AbiCalls& abi) {
  SmallVector<Value> sizes;
  for (const ReassociationIndices& group : op.getReassociationIndices()) {
    Value size = abi.size(op.getSrc(), group.front());
    for (const int64_t dimension : llvm::drop_begin(group))
      size = arith::MulIOp::create(abi, size, abi.size(op.getSrc(), dimension));
    sizes.push_back(size);
  }
  return reshape(abi, op.getSrc(), op.getType(), std::ssize(sizes), abi.onStack(sizes));
}

Replacement lowerNew(sparse_tensor::NewOp op, AbiCalls& abi) {
  return {abi.callHere("spargoReadFile", op.getType(), {op.getSource(), abi.typeOf(op.getType())})};
}

Replacement lowerOut(sparse_tensor::OutOp op, AbiCalls& abi) {
  abi.callHere("spargoWriteFile", {}, {op.getDest(), op.getTensor()});
  return {};
}

Replacement lowerAssemble(sparse_tensor::AssembleOp op, AbiCalls& abi) {
  return {abi.callHere("spargoAssemble", op.getType(),
                       {abi.typeOf(op.getType()), abi.onStack(op->getOperands())})};
}

Replacement lowerRetain(RetainOp op, AbiCalls& abi) {
  abi.call("spargoRetain", {}, op.getSource());
  return {op.getSource()};
}

Replacement lowerRelease(ReleaseOp op, AbiCalls& abi) {
  abi.call("spargoRelease", {}, op.getSource());
  return {};
}

}  // namespace

void addTensorLowerings(Lowerings& lowerings) {
  lowerings.add(lowerConstant);
  lowerings.add(lowerEmpty);
  lowerings.add(lowerRank);
  lowerings.add(lowerDim);
  lowerings.add(lowerLevelSize);
  lowerings.add(lowerEntryCount);
  lowerings.add(lowerCast);
  lowerings.add(lowerExpandShape);
  lowerings.add(lowerCollapseShape);
  lowerings.add(lowerNew);
  lowerings.add(lowerOut);
  lowerings.add(lowerAssemble);
  lowerings.add(lowerRetain);
  lowerings.add(lowerRelease);
}

}  // namespace spargo::compiler
