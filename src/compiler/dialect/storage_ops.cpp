#include "compiler/dialect/dialect.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {

LogicalResult ConvertOp::verify() {
  if (failed(verifyCompatibleShape(getSource().getType(), getType())))
    return emitOpError() << "cannot change the shape of " << getSource().getType() << " to that of "
                         << getType();
  return success();
}

LogicalResult TransposeOp::verify() {
  const RankedTensorType source = getSource().getType();
  const SmallVector<int64_t> permutation(getPermutation());
  if (std::ssize(permutation) != source.getRank() || !isPermutationVector(permutation))
    return emitOpError() << "expects a permutation of " << source.getRank()
                         << " dimensions, but has [" << permutation << "]";
  if (source.getElementType() != getType().getElementType() ||
      failed(verifyCompatibleShape(applyPermutation(source.getShape(), permutation),
                                   getType().getShape())))
    return emitOpError() << "cannot make " << getType() << " from " << source << " by ["
                         << permutation << "]";
  return success();
}

LogicalResult CheckSizeOp::canonicalize(CheckSizeOp op, PatternRewriter& rewriter) {
  if (op.getLeft() != op.getRight())
    return failure();
  rewriter.eraseOp(op);
  return success();
}

}  // namespace spargo::compiler
