#include "compiler/distribute/folds.h"

#include "compiler/builders.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

std::optional<FoldKind> foldOf(Operation* step) {
  using namespace arith;
  using enum FoldKind;
  if (isAddition(step) || isSubtraction(step))
    return step->getResult(0).getType().isInteger(1) ? Xor : Add;
  return llvm::TypeSwitch<Operation*, std::optional<FoldKind>>(step)
      .Case<MulFOp, MulIOp, complex::MulOp>([](auto) { return Mul; })
      .Case<MinimumFOp, MinUIOp>([](auto) { return Min; })
      .Case<MaximumFOp, MaxUIOp>([](auto) { return Max; })
      // As a signed number, true is -1.
      .Case([](MinSIOp op) { return op.getType().isInteger(1) ? Max : Min; })
      .Case([](MaxSIOp op) { return op.getType().isInteger(1) ? Min : Max; })
      .Case([](MinNumFOp) { return MinNumber; })
      .Case([](MaxNumFOp) { return MaxNumber; })
      .Case([](AndIOp) { return And; })
      .Case([](OrIOp) { return Or; })
      .Case([](XOrIOp) { return Xor; })
      .Default([](Operation*) { return std::nullopt; });
}

bool isAllZero(Value tensor) {
  tensor = withoutCasts(tensor);
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    return isConstantZero(fill.value());
  auto splat = tensor.getDefiningOp<tensor::SplatOp>();
  return isConstantZero(splat ? splat.getInput() : tensor);
}

}  // namespace

std::optional<Merge> Merge::find(Operation* op, unsigned result) {
  Merge merge;
  if (isa<ProductOp>(op))
    return merge;
  merge.combiner_ = Combiner::find(cast<linalg::GenericOp>(op), result);
  if (!merge.combiner_ || !merge.combiner_->hasIdentity())
    return std::nullopt;
  Operation* step = merge.combiner_->chain().front();
  if (auto custom = dyn_cast<sparse_tensor::ReduceOp>(step))
    step = custom.getRegion().front().getTerminator()->getOperand(0).getDefiningOp();
  const std::optional<FoldKind> fold = foldOf(step);
  if (!fold)
    return std::nullopt;
  merge.fold = *fold;
  merge.isUnsigned = isa<arith::MinUIOp, arith::MaxUIOp>(step);
  return merge;
}

Value Merge::identity(ImplicitLocOpBuilder& builder, Value empty) const {
  const Value number = combiner_
                           ? combiner_->identity(builder).value
                           : createZero(builder, builder.getLoc(), getElementTypeOrSelf(empty));
  return linalg::FillOp::create(builder, number, empty).getResult(0);
}

Value Merge::shareOf(ImplicitLocOpBuilder& builder, Value start) const {
  const bool mayCountOften =
      fold != FoldKind::Add && fold != FoldKind::Mul && fold != FoldKind::Xor;
  if (mayCountOften || isEmptyTensor(start) || (fold != FoldKind::Mul && isAllZero(start)))
    return start;
  const auto scalar = RankedTensorType::get({}, builder.getI64Type());
  auto ranks = ExtentOp::create(builder, TypeRange{scalar, scalar}, ValueRange());
  const Value isLater =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::ne,
                            tensor::ExtractOp::create(builder, ranks.getFirst(), ValueRange()),
                            createZero(builder, builder.getLoc(), builder.getI64Type()));
  const Value neutral = identity(builder, createEmptyLike(builder, builder.getLoc(), start,
                                                          cast<RankedTensorType>(start.getType())));
  return createChoice(
      builder, builder.getLoc(), isLater, [&](OpBuilder&) { return neutral; }, start);
}

}  // namespace spargo::compiler
