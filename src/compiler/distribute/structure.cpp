// Distributes the ops that make, move or measure tensors. None may mix up a split dimension.

#include "compiler/builders.h"
#include "compiler/dialect/dialect.h"
#include "compiler/distribute/rules.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

class Rule {
public:
  Rule(Operation* op, Splits& splits) : op_(op), splits_(splits), builder_(op->getLoc(), op) {}

  LogicalResult apply() {
    return llvm::TypeSwitch<Operation*, LogicalResult>(op_)
        .Case<arith::IndexCastOp, arith::IndexCastUIOp>([&](auto) { return give(0); })
        .Case([&](tensor::DimOp op) { return measure(op); })
        .Case([&](CheckSizeOp op) {
          return splits_.of(op.getLeft()) && splits_.of(op.getRight()) ? success() : give({});
        })
        .Case<tensor::EmptyOp, tensor::SplatOp>(
            [&](auto op) { return make(op.getDynamicSizesMutable()); })
        .Case([&](ResplitOp op) { return give(op.getDimension()); })
        .Case<tensor::CastOp, ConvertOp>(
            [&](auto) { return onBothBlocks(splits_.of(op_->getOperand(0))); })
        .Case([&](TransposeOp op) {
          return onBothBlocks(llvm::find(op.getPermutation(), splits_.of(op.getSource()).value()) -
                              op.getPermutation().begin());
        })
        .Default([&](Operation*) { return applyToDense(); });
  }

private:
  LogicalResult applyToDense() {
    if (llvm::any_of(op_->getOperandTypes(), isSparse) ||
        llvm::any_of(op_->getResultTypes(), isSparse))
      return refuse(op_) << name() << " takes no split matrix";
    return llvm::TypeSwitch<Operation*, LogicalResult>(op_)
        .Case([&](linalg::FillOp op) { return give(splits_.of(op.output())); })
        .Case([&](tensor::CollapseShapeOp op) { return collapse(op); })
        .Case([&](tensor::ExpandShapeOp op) { return expand(op); })
        .Case([&](ReshapeOp op) { return reshape(op); })
        .Case([&](SliceOp op) { return slice(op); })
        .Case([&](InsertSliceOp op) { return insert(op); })
        .Case([&](ConcatenateOp op) { return concatenate(op); })
        .Case([&](GatherOp op) { return gather(op); })
        .Case([&](ScanOp op) { return besides(op.getDimension()); })
        .Case([&](SortOp op) { return besides(op.getSource().getType().getRank() - 1); })
        .Default([&](Operation*) -> LogicalResult {
          return refuse(op_) << name() << " needs the whole tensor";
        });
  }

  StringRef name() const { return op_->getName().stripDialect(); }
  LogicalResult alongSplit() const {
    return refuse(op_) << name() << " works along a dimension that is split";
  }

  /// All sizes among the operands become whole ones, but for `kept`.
  LogicalResult give(std::optional<unsigned> dimension, ArrayRef<OpOperand*> kept = {}) {
    const auto sizes = llvm::map_to_vector(kept, [](OpOperand* size) { return size->get(); });
    if (!isa<arith::IndexCastOp, arith::IndexCastUIOp>(op_))
      splits_.useWholeSizes(op_);
    for (const auto [operand, size] : llvm::zip(kept, sizes))
      operand->set(size);
    for (const Value result : op_->getResults())
      splits_.set(result, dimension);
    return success();
  }

  LogicalResult measure(tensor::DimOp op) {
    const std::optional<int64_t> dimension = op.getConstantIndex();
    if (!dimension)
      return refuse(op) << "the dimension that it asks for must be a constant";
    return give(splits_.isPartial(op.getSource(), *dimension) ? std::optional(0U) : std::nullopt);
  }

  SmallVector<OpOperand*> splitAmong(MutableOperandRange sizes) const {
    return llvm::filter_to_vector(
        llvm::to_vector(llvm::make_pointer_range(sizes)),
        [&](OpOperand* size) { return splits_.of(size->get()).has_value(); });
  }

  LogicalResult make(const MutableOperandRange& sizes) {
    const auto type = cast<RankedTensorType>(op_->getResult(0).getType());
    const SmallVector<OpOperand*> split = splitAmong(sizes);
    if (split.empty())
      return give({});
    if (split.size() > 1 && !isSparse(type))
      return refuse(op_) << "it needs a dense tensor of which two dimensions are split";
    const unsigned place = split.front() - &sizes[0];
    const auto dynamic = llvm::filter_to_vector(
        llvm::seq(type.getRank()), [&](int64_t each) { return type.isDynamicDim(each); });
    return give(dynamic[place], split);
  }

  LogicalResult onBothBlocks(std::optional<unsigned> dimension) {
    const Value source = op_->getOperand(0);
    Value result = op_->getResult(0);
    if (isSparse(source.getType()) != isSparse(result.getType()))
      return refuse(op_) << "a split tensor stays dense, or stays sparse";
    if (!isSparse(source.getType()) || isEmptyTensor(source))
      return give(dimension);
    const Value block = ghostBlocksOf(builder_, splits_, source).front();
    Operation* copy = builder_.clone(*op_);
    copy->setOperand(0, block);
    builder_.setInsertionPointAfter(op_);
    auto whole =
        WithGhostsOp::create(builder_, result.getType(), result, copy->getResult(0), block);
    result.replaceAllUsesExcept(whole, whole);
    splits_.set(whole, dimension);
    return success();
  }

  static bool othersAreOne(RankedTensorType type, ArrayRef<int64_t> group, int64_t dimension) {
    return llvm::all_of(
        group, [&](int64_t each) { return each == dimension || type.getDimSize(each) == 1; });
  }

  LogicalResult collapse(tensor::CollapseShapeOp op) {
    const int64_t split = splits_.of(op.getSrc()).value();
    for (const auto [dimension, group] : llvm::enumerate(op.getReassociationIndices()))
      if (llvm::is_contained(group, split) && othersAreOne(op.getSrcType(), group, split))
        return give(dimension);
    return alongSplit();
  }

  LogicalResult expand(tensor::ExpandShapeOp op) {
    const std::optional<unsigned> split = splits_.of(op.getSrc());
    if (!split)
      return give({});
    const RankedTensorType type = op.getResultType();
    const ReassociationIndices group = op.getReassociationIndices()[*split];
    for (const int64_t dimension : group)
      if (type.isDynamicDim(dimension) && othersAreOne(type, group, dimension)) {
        op.getOutputShapeMutable()[type.getDynamicDimIndex(dimension)].set(
            sizeOf(builder_, op.getSrc(), *split));
        return give(dimension);
      }
    return alongSplit();
  }

  LogicalResult reshape(ReshapeOp op) {
    const std::optional<unsigned> split = splits_.of(op.getSource());
    const SmallVector<OpOperand*> sizes = splitAmong(op.getSizesMutable());
    if (!split)
      return give({});
    if (sizes.size() != 1)
      return alongSplit();
    const unsigned dimension = sizes.front()->getOperandNumber() - 1;
    Value before = arith::ConstantIndexOp::create(builder_, 1), after = before;
    for (const unsigned each : llvm::seq(*split))
      before = arith::MulIOp::create(builder_, before, sizeOf(builder_, op.getSource(), each));
    for (const Value size : op.getSizes().take_front(dimension))
      after = arith::MulIOp::create(
          builder_, after,
          getValueOrCreateCastToIndexLike(builder_, op.getLoc(), builder_.getIndexType(), size));
    checkEqual(before, "what precedes the split dimension", after, "the same after the reshape");
    return give(dimension, sizes);
  }

  /// With this rank's size, any offset or stride that would skip an item is out of range.
  LogicalResult slice(SliceOp op) {
    const std::optional<unsigned> split = splits_.of(op.getSource());
    if (!split)
      return give({});
    OpOperand& size = op.getSizesMutable()[*split];
    return splits_.of(size.get()) ? give(split, &size) : alongSplit();
  }

  LogicalResult insert(InsertSliceOp op) {
    const std::optional<unsigned> split = splits_.of(op.getDestination());
    if (!split)
      return splits_.of(op.getSource())
                 ? refuse(op) << "it writes a split tensor into one that is not"
                 : give({});
    if (failed(splitLike(op.getSourceMutable(), op.getDestination())))
      return failure();
    checkEqual(sizeOf(builder_, op.getSource(), *split), "the split dimension of the slice",
               sizeOf(builder_, op.getDestination(), *split), "that of the destination");
    return give(split);
  }

  LogicalResult concatenate(ConcatenateOp op) {
    const Value model =
        *llvm::find_if(op.getParts(), [&](Value part) { return splits_.of(part).has_value(); });
    if (splits_.of(model) == op.getDimension())
      return alongSplit();
    for (OpOperand& part : op.getPartsMutable())
      if (failed(splitLike(part, model)))
        return failure();
    return give(splits_.of(model));
  }

  LogicalResult gather(GatherOp op) {
    const std::optional<unsigned> split = splits_.of(op.getSource());
    const auto isSplit = [&](Value indices) { return splits_.of(indices).has_value(); };
    const unsigned first = op.getDimension(), count = op.getIndices().size();
    if (!split && llvm::all_of(op.getIndices(), isSplit))
      return give(first);
    if (!split || llvm::any_of(op.getIndices(), isSplit) ||
        (*split >= first && *split < first + count))
      return alongSplit();
    return give(*split < first ? *split : *split + 1 - count);
  }

  LogicalResult besides(unsigned dimension) {
    const std::optional<unsigned> split = splits_.of(op_->getOperand(0));
    return split == dimension ? alongSplit() : give(split);
  }

  LogicalResult splitLike(OpOperand& operand, Value model) {
    const unsigned split = splits_.of(model).value();
    if (!splits_.of(operand.get()))
      operand.set(ownPart(builder_, operand.get(), split, sizeOf(builder_, model, split)));
    else if (splits_.of(operand.get()) != split)
      return refuse(op_) << "its operands are split along different dimensions";
    return success();
  }

  void checkEqual(Value left, StringRef leftName, Value right, StringRef rightName) {
    CheckSizeOp::create(builder_, left, builder_.getStringAttr(leftName), right,
                        builder_.getStringAttr(rightName));
  }

  Operation* op_;
  Splits& splits_;
  ImplicitLocOpBuilder builder_;
};

}  // namespace

LogicalResult distributeStructure(Operation* op, Splits& splits) {
  return Rule(op, splits).apply();
}

}  // namespace spargo::compiler
