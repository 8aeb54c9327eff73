// Distributes a nest of loops, of which one runs over this rank's rows. With a split matrix another
// runs over its columns: first its own, in the op itself, and then its ghosts, in a copy of the op.

#include "compiler/analysis/absence.h"
#include "compiler/builders.h"
#include "compiler/distribute/folds.h"
#include "compiler/distribute/rules.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

/// Null for a number.
AffineMap mapOf(OpOperand& operand) {
  if (!isTensor(operand.get().getType()))
    return {};
  if (auto generic = dyn_cast<linalg::GenericOp>(operand.getOwner()))
    return generic.getMatchingIndexingMap(&operand);
  auto product = cast<ProductOp>(operand.getOwner());
  constexpr unsigned kRow = 0, kColumn = 1, kTerm = 2;
  const unsigned number = operand.getOperandNumber();
  SmallVector<unsigned> loops = {number == 1 ? kTerm : kRow, number == 0 ? kTerm : kColumn};
  if (cast<RankedTensorType>(operand.get().getType()).getRank() == 1)
    loops.pop_back();
  else if (number == 0   ? product.getTransposeA()
           : number == 1 ? product.getTransposeB()
                         : product.getTransposeOut())
    std::swap(loops[0], loops[1]);
  return AffineMap::getMultiDimMapWithTargets(3, loops, product.getContext());
}

OpOperand& outOf(Operation* op, unsigned result) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  return generic ? *generic.getDpsInitOperand(result) : op->getOpOperand(2);
}

/// The first dimension of the operand that the loop runs over.
std::optional<unsigned> dimensionIn(OpOperand& operand, std::optional<unsigned> loop) {
  const AffineMap map = mapOf(operand);
  return map && loop ? map.getResultPosition(getAffineDimExpr(*loop, map.getContext()))
                     : std::nullopt;
}

/// A sparse tensor without entries takes whatever blocks the others have.
bool isBlank(Value value) { return isSparse(value.getType()) && isEmptyTensor(value); }

class Nest {
public:
  Nest(Operation* op, Splits& splits) : op_(op), splits_(splits), builder_(op->getLoc(), op) {}

  LogicalResult distribute() {
    if (auto product = dyn_cast<ProductOp>(op_); product && product.hasEpilogue())
      return refuse(op_) << "write the product's bias, relu or dot product as an op of its own";
    if (failed(findSplitLoops()) || failed(takeOwnParts()) || failed(findMerges()))
      return failure();
    shiftIndices();
    SmallVector<SmallVector<OpOperand*>> uses;
    for (const OpResult result : op_->getResults())
      uses.push_back(llvm::to_vector(llvm::make_pointer_range(result.getUses())));
    for (const unsigned result : llvm::seq(op_->getNumResults()))
      if (OpOperand& out = outOf(op_, result); isTotal(out) && !overwritesOut())
        out.set(merges_[result].shareOf(builder_, out.get()));

    SmallVector<Value> results(op_->getResults());
    if (columns_)
      visitGhosts(results);
    else
      builder_.setInsertionPointAfter(op_);
    for (auto [number, result] : llvm::enumerate(results)) {
      OpOperand& out = outOf(op_, number);
      if (isTotal(out))
        result = allReduce(result, merges_[number]);
      else
        splits_.set(result,
                    dimensionIn(out, rows_) ? dimensionIn(out, rows_) : dimensionIn(out, columns_));
      for (OpOperand* use : uses[number])
        use->set(result);
    }
    return success();
  }

private:
  bool isTotal(OpOperand& out) const {
    return !dimensionIn(out, rows_) && !dimensionIn(out, columns_);
  }
  bool isReturned(OpOperand& out) const {
    return !dimensionIn(out, rows_) && dimensionIn(out, columns_);
  }
  bool overwritesOut() const { return isa<ProductOp>(op_) && cast<ProductOp>(op_).overwritesOut(); }

  LogicalResult findSplitLoops() {
    for (OpOperand& operand : op_->getOpOperands()) {
      const Value tensor = operand.get();
      const std::optional<unsigned> split = splits_.of(tensor);
      if (!split || isBlank(tensor))
        continue;
      SmallVector<unsigned, 2> loops;
      for (const unsigned dimension :
           isSparse(tensor.getType()) ? SmallVector{*split, 1 - *split} : SmallVector{*split}) {
        const auto loop = dyn_cast<AffineDimExpr>(mapOf(operand).getResult(dimension));
        if (!loop)
          return refuse(op_) << "it shifts or scales an index of a split dimension";
        if (!sizes_.contains(loops.emplace_back(loop.getPosition())))
          sizes_[loops.back()] = sizeOf(builder_, tensor, dimension);
      }
      if (loops.front() == loops.back())
        continue;
      if (columns_ && (rows_ != loops.front() || columns_ != loops.back()))
        return refuse(op_) << "it pairs one split matrix's rows with another's columns";
      rows_ = loops.front();
      columns_ = loops.back();
      matrices_.insert(tensor);
    }
    if (sizes_.empty())
      return refuse(op_) << "it makes a sparse matrix from tensors that are not split";
    if (sizes_.size() > (columns_ ? 2 : 1))
      return refuse(op_) << "it pairs each rank's part of a tensor with every other rank's part";
    rows_ = rows_.value_or(sizes_.front().first);
    return success();
  }

  LogicalResult takeOwnParts() {
    for (OpOperand& operand : op_->getOpOperands()) {
      const AffineMap map = mapOf(operand);
      if (!map)
        continue;
      SmallVector<std::pair<unsigned, Value>> partial;
      for (const auto [dimension, index] : llvm::enumerate(map.getResults()))
        for (const auto& [loop, size] : sizes_) {
          if (index.isFunctionOfDim(loop) && !isa<AffineDimExpr>(index))
            return refuse(op_) << "it shifts or scales an index of a split dimension";
          if (index.isFunctionOfDim(loop))
            partial.emplace_back(dimension, size);
        }
      if (failed(takeOwnPart(operand, partial)))
        return failure();
    }
    return success();
  }

  LogicalResult takeOwnPart(OpOperand& operand, ArrayRef<std::pair<unsigned, Value>> partial) {
    Value tensor = operand.get();
    const auto type = cast<RankedTensorType>(tensor.getType());
    const bool isOut =
        op_->getNumResults() > 0 && operand.getOperandNumber() >= outOf(op_, 0).getOperandNumber();
    if (isOut && isSparse(type) &&
        !(dimensionIn(operand, rows_) && dimensionIn(operand, columns_) && type.getRank() == 2))
      return refuse(op_) << "a sparse result must have the rows and columns of a split matrix";
    if (partial.empty() || matrices_.contains(tensor))
      return success();
    if (isOut && llvm::any_of(partial, [&](auto part) { return !type.isDynamicDim(part.first); }))
      return refuse(op_) << "a dimension that is split needs a size of ?, but the result is "
                         << type;
    if (isSparse(type) && !isBlank(tensor)) {
      if (splits_.of(tensor) && !dimensionIn(operand, columns_))
        return success();  // Its diagonal, which lies in its own block.
      return refuse(op_)
             << "it pairs a split tensor with a sparse one that is not split in the same way";
    }
    if (partial.size() > 1 && !isBlank(tensor))
      return refuse(op_) << "it needs a dense tensor of which two dimensions are split";
    if (!splits_.of(tensor) || isBlank(tensor))
      for (const auto& [dimension, size] : partial)
        tensor = ownPart(builder_, tensor, dimension, size);
    operand.set(tensor);
    return success();
  }

  LogicalResult findMerges() {
    auto generic = dyn_cast<linalg::GenericOp>(op_);
    const auto withoutMatrices = [&](OpOperand& operand) {
      return matrices_.contains(operand.get()) || isBlank(operand.get())
                 ? Assumption::absent()
                 : Assumption::byType(operand);
    };
    if (generic && columns_ && !doesNothing(generic, withoutMatrices))
      return refuse(op_) << "the entries that a split matrix does not store take part";
    for (const unsigned result : llvm::seq(op_->getNumResults())) {
      OpOperand& out = outOf(op_, result);
      const std::optional<Merge> merge = Merge::find(op_, result);
      const bool isChained = columns_ && !dimensionIn(out, columns_);
      if (dimensionIn(out, rows_) ? isChained && generic && !Combiner::find(generic, result)
                                  : !merge)
        return refuse(op_) << "a reduction over a split dimension must be a sum, a product, a "
                              "minimum, a maximum or a bitwise one";
      merges_.push_back(merge.value_or(Merge()));
    }
    return success();
  }

  /// A ghost's number comes with the other ghosts' data.
  void shiftIndices() {
    auto generic = dyn_cast<linalg::GenericOp>(op_);
    if (!generic)
      return;
    SmallVector<linalg::IndexOp> indices;
    generic.walk([&](linalg::IndexOp index) { indices.push_back(index); });
    for (linalg::IndexOp index : indices)
      if (index.getDim() == rows_)
        shift(index, extentOf(sizes_[index.getDim()]).first);
      else if (index.getDim() == columns_)
        index.replaceAllUsesWith(readColumnNumber(generic));
  }

  static void shift(linalg::IndexOp index, Value first) {
    ImplicitLocOpBuilder inner(index.getLoc(), index->getNextNode());
    auto sum = arith::AddIOp::create(inner, index, first);
    index.getResult().replaceAllUsesExcept(sum, sum);
  }

  Value readColumnNumber(linalg::GenericOp op) {
    const Value size = sizes_[columns_.value()], first = extentOf(size).first;
    const Type i64 = builder_.getI64Type();
    const Value blank = tensor::EmptyOp::create(
        builder_, RankedTensorType::get({ShapedType::kDynamic}, i64), ValueRange{size});
    const Value numbers = createMap(
        builder_, op.getLoc(), blank, i64, [&](OpBuilder& inner, Location at, ValueRange) -> Value {
          return arith::IndexCastOp::create(
              inner, at, i64,
              arith::AddIOp::create(inner, at, linalg::IndexOp::create(inner, at, 0), first));
        });
    const int64_t place = op.getNumDpsInputs();
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    maps.insert(maps.begin() + place,
                AffineMap::get(op.getNumLoops(), 0, builder_.getAffineDimExpr(columns_.value())));
    op.getInputsMutable().append(numbers);
    op.setIndexingMapsAttr(builder_.getAffineMapArrayAttr(maps));
    OpBuilder inner = OpBuilder::atBlockBegin(op.getBody());
    return arith::IndexCastOp::create(inner, op.getLoc(), inner.getIndexType(),
                                      op.getBody()->insertArgument(place, i64, op.getLoc()));
  }

  /// Leaves the builder after all that it makes.
  void visitGhosts(SmallVector<Value>& results) {
    const ValueRange blocks = ghostBlocksOf(builder_, splits_, matrices_.getArrayRef());
    const Value like = blocks.front();
    const Value ghosts =
        tensor::DimOp::create(builder_, like, splits_.of(matrices_.front()) == 0 ? 1 : 0);
    Operation* copy = builder_.clone(*op_);
    builder_.setInsertionPoint(copy);

    // The own block runs while messages travel: the ghosts' data, or else the copy's results.
    SmallVector<OpOperand*> pending;
    bool followsOwn = false;
    for (OpOperand& operand : copy->getOpOperands()) {
      const Value tensor = operand.get();
      const std::optional<unsigned> ghosted = dimensionIn(operand, columns_);
      const unsigned result = operand.getOperandNumber() - outOf(copy, 0).getOperandNumber();
      const bool isOut = result < results.size();
      if (const auto* matrix = llvm::find(matrices_, tensor); matrix != matrices_.end()) {
        operand.set(blocks[matrix - matrices_.begin()]);
      } else if (ghosted && isBlank(tensor)) {
        operand.set(emptyWith(builder_, tensor, *ghosted, ghosts));
      } else if (ghosted && isOut) {
        operand.set(
            merges_[result].identity(builder_, emptyWith(builder_, tensor, *ghosted, ghosts)));
      } else if (ghosted) {
        pending.push_back(&operand);
        operand.set(startHalo(tensor, like, *ghosted, /*returns=*/false));
      } else if (isOut) {
        operand.set(results[result]);
      }
      followsOwn |= isOut ? !ghosted : !pending.empty();
    }
    if (followsOwn)
      op_->moveBefore(copy);
    for (OpOperand* operand : pending)
      operand->set(HaloFinishOp::create(
          builder_, operand->get().getType(), operand->get(),
          builder_.getI32IntegerAttr(dimensionIn(*operand, columns_).value())));
    if (auto product = dyn_cast<ProductOp>(copy);
        product && !isSparse(product.getOut().getType())) {
      product.getBetaMutable().clear();
      product.getScaleOutMutable().clear();
    }

    builder_.setInsertionPointAfter(copy);
    SmallVector<Value> returning(results.size());
    for (const unsigned result : llvm::seq<unsigned>(results.size()))
      if (OpOperand& out = outOf(op_, result); isReturned(out))
        returning[result] = startHalo(copy->getResult(result), like,
                                      dimensionIn(out, columns_).value(), /*returns=*/true);
    if (!followsOwn)
      builder_.setInsertionPointAfter(op_);
    for (auto [number, result] : llvm::enumerate(results)) {
      if (returning[number])
        result = HaloFoldOp::create(builder_, result.getType(), returning[number], result, like,
                                    dimensionIn(outOf(op_, number), columns_).value(),
                                    merges_[number].fold, merges_[number].isUnsigned);
      else if (isSparse(result.getType()))
        result =
            WithGhostsOp::create(builder_, result.getType(), result, copy->getResult(number), like);
      else
        result = copy->getResult(number);
    }
  }

  Value startHalo(Value source, Value like, unsigned dimension, bool returns) {
    const auto type = cast<RankedTensorType>(source.getType());
    return HaloStartOp::create(
        builder_, type.clone(SmallVector<int64_t>(type.getRank(), ShapedType::kDynamic)), source,
        like, dimension, returns);
  }

  Value allReduce(Value partial, const Merge& merge) {
    return AllReduceOp::create(builder_, TypeRange{partial.getType()}, ValueRange{partial},
                               builder_.getDenseI32ArrayAttr({static_cast<int32_t>(merge.fold)}),
                               builder_.getDenseI32ArrayAttr({merge.isUnsigned}))
        .getResult(0);
  }

  Operation* op_;
  Splits& splits_;
  ImplicitLocOpBuilder builder_;
  std::optional<unsigned> rows_, columns_;  ///< Loops. The second is unset without a split matrix.
  llvm::SmallMapVector<unsigned, Value, 2> sizes_;
  llvm::SmallSetVector<Value, 2> matrices_;
  SmallVector<Merge> merges_;
};

}  // namespace

LogicalResult distributeLoops(Operation* op, Splits& splits) {
  return Nest(op, splits).distribute();
}

}  // namespace spargo::compiler
