#include "compiler/normalise/structure.h"

#include "compiler/builders.h"
#include "compiler/checks/operand_checks.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace spargo::compiler {

Mover::Mover(Operation* op, PatternRewriter& rewriter)
    : ImplicitLocOpBuilder(op->getLoc(), rewriter), op_(op), rewriter_(rewriter) {
  if (op->getNumRegions() == 0)
    buildOperandChecks(*this, op);
}

bool Mover::serves(Operation* op) {
  const auto isUnranked = llvm::IsaPred<UnrankedTensorType>;
  return llvm::none_of(op->getOperandTypes(), isUnranked) &&
         llvm::none_of(op->getResultTypes(), isUnranked) && op->getNumResults() == 1 &&
         !op->getParentOfType<linalg::LinalgOp>() && !op->getParentOfType<gpu::LaunchOp>();
}

Value Mover::index(int64_t value) { return arith::ConstantIndexOp::create(*this, value); }

Mover::Values Mover::valuesOf(ArrayRef<OpFoldResult> mixed) {
  return getValueOrCreateConstantIndexOp(*this, getLoc(), mixed);
}

Mover::Values Mover::sizesOf(Value tensor) {
  return valuesOf(tensor::getMixedSizes(*this, getLoc(), tensor));
}

RankedTensorType Mover::openType(Type like, std::size_t rank) {
  auto dense = RankedTensorType::get(SmallVector<int64_t>(rank, ShapedType::kDynamic),
                                     cast<ShapedType>(like).getElementType());
  return isSparse(like) && rank > 0
             ? compressedType(dense, llvm::to_vector(llvm::seq<unsigned>(rank)), false)
             : dense;
}

RankedTensorType Mover::resultType() const {
  return cast<RankedTensorType>(op_->getResult(0).getType());
}

Value Mover::slice(Value tensor, ValueRange offsets, ValueRange sizes, ValueRange strides,
                   Type type) {
  return SliceOp::create(*this, type ? type : openType(tensor.getType(), sizes.size()), tensor,
                         offsets, sizes, strides, false);
}

Value Mover::reshape(Value tensor, ValueRange sizes, Type type) {
  return ReshapeOp::create(*this, type ? type : openType(tensor.getType(), sizes.size()), tensor,
                           sizes);
}

Value Mover::transpose(Value tensor, ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return tensor;
  return TransposeOp::create(*this, openType(tensor.getType(), permutation.size()), tensor,
                             SmallVector<int32_t>(permutation));
}

LogicalResult Mover::finish(Value tensor) {
  rewriter_.replaceOp(op_, createConversion(*this, getLoc(), tensor, resultType()));
  return success();
}

}  // namespace spargo::compiler
