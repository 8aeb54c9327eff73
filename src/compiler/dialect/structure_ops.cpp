#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

using Types = SmallVector<Type>;

RankedTensorType tensorTypeOf(Value value) {
  const auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type : RankedTensorType::get({}, value.getType());
}

int64_t rankOf(Value value) { return tensorTypeOf(value).getRank(); }
Type elementOf(Value value) { return tensorTypeOf(value).getElementType(); }

RankedTensorType openTensor(int64_t rank, Type element) {
  return RankedTensorType::get(SmallVector<int64_t>(rank, ShapedType::kDynamic), element);
}

/// The format stays if the rank does.
RankedTensorType openLike(Value model, int64_t rank) {
  RankedTensorType open = openTensor(std::max<int64_t>(rank, 0), elementOf(model));
  return rank == rankOf(model) ? open.cloneWithEncoding(tensorTypeOf(model).getEncoding()) : open;
}

Type indexTypeFor(Value tensor, bool ofPositions) {
  const auto encoding = sparse_tensor::getSparseTensorEncoding(tensor.getType());
  const unsigned bits = !encoding     ? 0
                        : ofPositions ? encoding.getPosWidth()
                                      : encoding.getCrdWidth();
  return IntegerType::get(tensor.getContext(), bits == 0 || bits == 64 ? 64 : 32);
}

LogicalResult checkElements(Operation* op, ValueRange tensors) {
  const Type element = elementOf(op->getResult(0));
  for (const Value tensor : tensors)
    if (elementOf(tensor) != element)
      return op->emitOpError() << "cannot make elements of " << element << " from "
                               << tensor.getType();
  return success();
}

LogicalResult checkRank(Operation* op, Value tensor, int64_t rank) {
  if (rankOf(tensor) == rank)
    return success();
  return op->emitOpError() << "expects a tensor of rank " << rank << ", but has "
                           << tensor.getType();
}

LogicalResult checkDimensions(Operation* op, Value tensor, int64_t first, int64_t count) {
  if (count > 0 && first + count <= rankOf(tensor))
    return success();
  return op->emitOpError() << "cannot take " << count << " dimensions from dimension " << first
                           << " of " << tensor.getType();
}

LogicalResult checkIndices(Operation* op, ValueRange vectors) {
  for (const Value vector : vectors)
    if (!elementOf(vector).isInteger(32) && !elementOf(vector).isInteger(64) &&
        !elementOf(vector).isIndex())
      return op->emitOpError() << "expects indices of i32, i64 or index, but has "
                               << vector.getType();
  return success();
}

LogicalResult checkStorage(Operation* op, ValueRange tensors, bool sparse) {
  for (const Value tensor : tensors)
    if (isSparse(tensor.getType()) != sparse)
      return op->emitOpError() << "expects a " << (sparse ? "sparse" : "dense")
                               << " tensor, but has " << tensor.getType();
  return success();
}

}  // namespace

Types SliceOp::findResultTypes() { return {openLike(getOperand(0), rankOf(getOperand(0)))}; }

LogicalResult SliceOp::verify() {
  return failure(failed(checkRank(*this, getSource(), std::ssize(getOffsets()))) ||
                 failed(checkElements(*this, getSource())));
}

Types InsertSliceOp::findResultTypes() { return {getOperand(1).getType()}; }

LogicalResult InsertSliceOp::verify() {
  return failure(failed(checkRank(*this, getSource(), std::ssize(getOffsets()))) ||
                 failed(checkRank(*this, getDestination(), std::ssize(getOffsets()))) ||
                 failed(checkElements(*this, {getSource(), getDestination()})));
}

Types ConcatenateOp::findResultTypes() {
  return getParts().empty() ? Types() : Types{openLike(getOperand(0), rankOf(getOperand(0)))};
}

LogicalResult ConcatenateOp::verify() {
  for (const Value part : getParts())
    if (failed(checkRank(*this, part, getType().getRank())))
      return failure();
  return failure(failed(checkDimensions(*this, getResult(), getDimension(), 1)) ||
                 failed(checkElements(*this, getParts())));
}

Types ReshapeOp::findResultTypes() { return {openLike(getOperand(0), std::ssize(getSizes()))}; }

LogicalResult ReshapeOp::verify() { return checkElements(*this, getSource()); }

Types GatherOp::findResultTypes() {
  return {openLike(getOperand(0), rankOf(getOperand(0)) + 1 - std::ssize(getIndices()))};
}

LogicalResult GatherOp::verify() {
  return failure(
      failed(checkDimensions(*this, getSource(), getDimension(), std::ssize(getIndices()))) ||
      failed(checkIndices(*this, getIndices())) || failed(checkElements(*this, getSource())));
}

Types ScatterOp::findResultTypes() { return {getOperand(1).getType()}; }

LogicalResult ScatterOp::verify() {
  const int64_t count = std::ssize(getIndices());
  return failure(failed(checkDimensions(*this, getDestination(), getDimension(), count)) ||
                 failed(checkRank(*this, getSource(), getType().getRank() + 1 - count)) ||
                 failed(checkIndices(*this, getIndices())) ||
                 failed(checkElements(*this, {getSource(), getDestination()})));
}

Types FromEntriesOp::findResultTypes() {
  return {openTensor(std::ssize(getSizes()), elementOf(getOperand(0)))};
}

LogicalResult FromEntriesOp::verify() {
  return failure(failed(checkIndices(*this, getCoordinates())) ||
                 failed(checkElements(*this, getValues())));
}

Types EntriesOp::findResultTypes() {
  const Value source = getOperand();
  Types types(rankOf(source), openTensor(1, indexTypeFor(source, false)));
  types.push_back(openTensor(1, elementOf(source)));
  return types;
}

LogicalResult EntriesOp::verify() {
  if (getVectors().empty() || elementOf(getVectors().back()) != elementOf(getSource()))
    return emitOpError() << "must end with a vector of " << elementOf(getSource());
  const ValueRange coordinates = getVectors().drop_back();
  if (!llvm::all_equal(llvm::map_range(coordinates, elementOf)))
    return emitOpError("gives all coordinates in one type");
  return checkIndices(*this, coordinates);
}

Types StoredArrayOp::findResultTypes() {
  const Value source = getOperand();
  return {openTensor(1, getLevel() ? indexTypeFor(source, getPositions()) : elementOf(source))};
}

LogicalResult StoredArrayOp::verify() {
  if (getType().getElementType() != cast<ShapedType>(findResultTypes()[0]).getElementType())
    return emitOpError() << "gives " << findResultTypes()[0];
  return checkStorage(*this, getSource(), true);
}

Types WithValuesOp::findResultTypes() {
  return {tensorTypeOf(getOperand(1)).clone(elementOf(getOperand(0)))};
}

LogicalResult WithValuesOp::verify() {
  if (getType().getEncoding() != getLike().getType().getEncoding())
    return emitOpError() << "keeps the format of " << getLike().getType();
  return failure(failed(checkStorage(*this, getLike(), true)) ||
                 failed(checkElements(*this, getValues())));
}

Types SortOp::findResultTypes() {
  RankedTensorType source = tensorTypeOf(getOperand());
  return {source, source.clone(IntegerType::get(getContext(), 64))};
}

LogicalResult SortOp::verify() {
  if (!elementOf(getOrder()).isInteger(64) && !elementOf(getOrder()).isIndex())
    return emitOpError("gives its order as i64 or index");
  return failure(failed(checkStorage(*this, {getSource(), getSorted(), getOrder()}, false)) ||
                 failed(checkDimensions(*this, getSource(), 0, 1)) ||
                 failed(checkElements(*this, getSource())));
}

Types SearchOp::findResultTypes() {
  return {tensorTypeOf(getOperand(1)).clone(IntegerType::get(getContext(), 64))};
}

LogicalResult SearchOp::verify() {
  if (elementOf(getSorted()) != elementOf(getNeedles()))
    return emitOpError("expects items and needles of one type");
  if (!elementOf(getResult()).isInteger(64) && !elementOf(getResult()).isIndex())
    return emitOpError("gives i64 or index");
  return checkStorage(*this, {getNeedles(), getResult()}, false);
}

Types ScanOp::findResultTypes() { return {getOperand().getType()}; }

LogicalResult ScanOp::verify() {
  return failure(failed(checkStorage(*this, {getSource(), getResult()}, false)) ||
                 failed(checkDimensions(*this, getSource(), getDimension(), 1)) ||
                 failed(checkElements(*this, getSource())));
}

}  // namespace spargo::compiler
