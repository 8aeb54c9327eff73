#include "compiler/dialect/dialect.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace spargo::compiler {

LogicalResult TransposeOp::verify() {
  const RankedTensorType source = getSource().getType();
  const SmallVector<int64_t> permutation(getPermutation());
  if (std::ssize(permutation) != source.getRank() || !isPermutationVector(permutation))
    return emitOpError() << "expects a permutation of " << source.getRank()
                         << " dimensions, but has [" << permutation << "]";
  if (source.getElementType() != getType().getElementType())
    return emitOpError() << "cannot change the element type of " << source;
  return success();
}

LogicalResult CheckSizeOp::canonicalize(CheckSizeOp op, PatternRewriter& rewriter) {
  if (op.getLeft() != op.getRight())
    return failure();
  rewriter.eraseOp(op);
  return success();
}

}  // namespace spargo::compiler
