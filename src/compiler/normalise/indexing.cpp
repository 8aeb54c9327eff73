// Gathers, scatters, and single elements of sparse tensors.

#include "compiler/builders.h"
#include "compiler/normalise/structure.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

using Values = Mover::Values;

/// What a tensor.gather and a tensor.scatter share.
struct Indexed {
  Indexed(Mover& mover, Value tensor, Value indices, ArrayRef<int64_t> dimensions)
      : batch(mover.sizesOf(indices)), order(dimensions) {
    const Value width = batch.pop_back_val(), one = mover.index(1);
    count = one;
    for (const Value size : batch)
      count = createProduct(mover, mover.getLoc(), count, size);
    if (!cast<ShapedType>(indices.getType()).getElementType().isIndex())
      indices = createMap(mover, mover.getLoc(), indices, mover.getIndexType(),
                          [](OpBuilder& inside, Location location, ValueRange given) -> Value {
                            return arith::IndexCastOp::create(inside, location,
                                                              inside.getIndexType(), given[0]);
                          });
    const Value flat =
        mover.reshape(indices, createProduct(mover, mover.getLoc(), count, width),
                      Mover::openType(cast<RankedTensorType>(indices.getType()).dropEncoding(), 1));
    for (const int64_t column : llvm::seq(std::ssize(dimensions)))
      vectors.push_back(mover.slice(flat, mover.index(column), count, width));

    for (const auto [dimension, size] : llvm::enumerate(mover.sizesOf(tensor))) {
      const bool isIndexed = llvm::is_contained(dimensions, static_cast<int64_t>(dimension));
      part.push_back(isIndexed ? one : size);
      if (!isIndexed) {
        order.push_back(static_cast<int64_t>(dimension));
        rest.push_back(size);
      }
    }
  }

  Values batch, vectors;
  Value count;
  /// The sizes of what one tuple of indices names, with and without the indexed dimensions.
  Values part, rest;
  /// Brings the indexed dimensions to the front.
  SmallVector<int64_t> order;
};

LogicalResult gather(tensor::GatherOp op, PatternRewriter& rewriter) {
  if (!Mover::serves(op))
    return failure();
  Mover mover(op, rewriter);
  const Indexed indexed(mover, op.getSource(), op.getIndices(), op.getGatherDims());
  const Value parts =
      GatherOp::create(mover, Mover::openType(op.getType(), 1 + indexed.rest.size()),
                       mover.transpose(op.getSource(), indexed.order), indexed.vectors, 0, false);
  Values sizes = indexed.batch;
  const bool keepsDimensions =
      std::ssize(sizes) + std::ssize(indexed.part) == op.getType().getRank();
  sizes.append(keepsDimensions ? indexed.part : indexed.rest);
  return mover.finish(mover.reshape(parts, sizes, op.getType()));
}

LogicalResult scatter(tensor::ScatterOp op, PatternRewriter& rewriter) {
  if (!Mover::serves(op))
    return failure();
  Mover mover(op, rewriter);
  const Indexed indexed(mover, op.getDest(), op.getIndices(), op.getScatterDims());
  Values sizes{indexed.count};
  sizes.append(indexed.rest);
  const Value turned = mover.transpose(op.getDest(), indexed.order);
  const Value written =
      ScatterOp::create(mover, turned.getType(), mover.reshape(op.getSource(), sizes), turned,
                        indexed.vectors, 0, FoldKind::Last, false, false);
  return mover.finish(mover.transpose(written, invertPermutationVector(indexed.order)));
}

bool isSearchable(const sparse_tensor::SparseTensorType& type) {
  return type.isPermutation() &&
         llvm::all_of(type.getLvlTypes(), [](sparse_tensor::LevelType level) {
           return isDenseLT(level) ||
                  (isCompressedLT(level) && isUniqueLT(level) && isOrderedLT(level));
         });
}

/// Builds a binary search through a sparse tensor's arrays.
class Search {
public:
  /// The arrays are taken once for all trips of a loop, and outside any body of a kernel.
  Search(tensor::ExtractOp op, PatternRewriter& rewriter) : builder_(op.getLoc(), rewriter) {
    const OpBuilder::InsertionGuard guard(builder_);
    Value tensor = op.getTensor();
    for (Operation* outer = op; outer->getParentRegion() != tensor.getParentRegion();) {
      outer = outer->getParentOp();
      if (!isa<scf::IfOp, scf::IndexSwitchOp>(outer))
        builder_.setInsertionPoint(outer);
    }
    if (!isSearchable(sparse_tensor::getSparseTensorType(tensor)))
      tensor = ConvertOp::create(builder_,
                                 Mover::openType(tensor.getType(), op.getIndices().size()), tensor);
    const sparse_tensor::SparseTensorType type = sparse_tensor::getSparseTensorType(tensor);
    for (const sparse_tensor::Level number : llvm::seq(type.getLvlRank())) {
      const unsigned dimension = type.getExpandedDimToLvl().getDimPosition(number);
      Level& level = levels_.emplace_back(op.getIndices()[dimension],
                                          tensor::DimOp::create(builder_, tensor, dimension));
      if (type.isDenseLvl(number))
        continue;
      level.positions = array(tensor, type.getPosWidth(), number, true);
      level.coordinates = array(tensor, type.getCrdWidth(), number, false);
    }
    values_ =
        StoredArrayOp::create(builder_, RankedTensorType::get(ShapedType::kDynamic, op.getType()),
                              tensor, IntegerAttr(), false);
  }

  /// A kernel's body cannot end the run, so there an index out of range gives zero.
  Value build(bool isInKernel) {
    Value inRange = arith::ConstantOp::create(builder_, builder_.getBoolAttr(true));
    for (const Level& level : levels_) {
      if (isInKernel)
        inRange = arith::AndIOp::create(
            builder_, inRange,
            arith::CmpIOp::create(builder_, arith::CmpIPredicate::ult, level.wanted, level.size));
      else
        CheckIndexOp::create(builder_, level.wanted, level.size);
    }
    return orZero(inRange,
                  [&] { return descend(levels_, arith::ConstantIndexOp::create(builder_, 0)); });
  }

private:
  struct Level {
    Value wanted, size, positions, coordinates;
  };

  Value array(Value tensor, unsigned bits, int32_t level, bool positions) {
    const Type element = builder_.getIntegerType(bits == 0 || bits == 64 ? 64 : 32);
    return StoredArrayOp::create(builder_, RankedTensorType::get(ShapedType::kDynamic, element),
                                 tensor, builder_.getI32IntegerAttr(level), positions);
  }

  Value load(Value array, Value place) {
    return arith::IndexCastOp::create(builder_, builder_.getIndexType(),
                                      tensor::ExtractOp::create(builder_, array, place));
  }

  /// The first place in [low, high) whose coordinate is not below the wanted one.
  Value lowerBound(const Level& level, Value low, Value high) {
    ArithBuilder arithmetic(builder_, builder_.getLoc());
    const Value one = arith::ConstantIndexOp::create(builder_, 1);
    const auto test = [&](OpBuilder& inside, Location location, ValueRange range) {
      scf::ConditionOp::create(inside, location,
                               ArithBuilder(inside, location).slt(range[0], range[1]), range);
    };
    const auto halve = [&](OpBuilder& inside, Location, ValueRange range) {
      const OpBuilder::InsertionGuard guard(builder_);
      builder_.restoreInsertionPoint(inside.saveInsertionPoint());
      const Value middle =
          arith::ShRUIOp::create(builder_, arithmetic.add(range[0], range[1]), one);
      const Value isBelow = arithmetic.slt(load(level.coordinates, middle), level.wanted);
      scf::YieldOp::create(
          builder_, ValueRange{arithmetic.select(isBelow, arithmetic.add(middle, one), range[0]),
                               arithmetic.select(isBelow, range[1], middle)});
    };
    const Values range{low, high};
    return scf::WhileOp::create(builder_, ValueRange(range).getTypes(), range, test, halve)
        .getResult(0);
  }

  Value orZero(Value condition, function_ref<Value()> build) {
    const Value zero = createZero(builder_, builder_.getLoc(),
                                  cast<ShapedType>(values_.getType()).getElementType());
    const auto inBranch = [&](OpBuilder& inside) {
      const OpBuilder::InsertionGuard guard(builder_);
      builder_.restoreInsertionPoint(inside.saveInsertionPoint());
      return build();
    };
    return createChoice(builder_, builder_.getLoc(), condition, inBranch, zero);
  }

  Value descend(ArrayRef<Level> levels, Value node) {
    if (levels.empty())
      return tensor::ExtractOp::create(builder_, values_, node);
    const Level& level = levels.front();
    ArithBuilder arithmetic(builder_, builder_.getLoc());
    if (!level.positions)
      return descend(levels.drop_front(),
                     arithmetic.add(arithmetic.mul(node, level.size), level.wanted));
    const Value end =
        load(level.positions, arithmetic.add(node, arith::ConstantIndexOp::create(builder_, 1)));
    const Value place = lowerBound(level, load(level.positions, node), end);
    return orZero(arithmetic.slt(place, end), [&] {
      const Value isFound = arith::CmpIOp::create(builder_, arith::CmpIPredicate::eq,
                                                  load(level.coordinates, place), level.wanted);
      return orZero(isFound, [&] { return descend(levels.drop_front(), place); });
    });
  }

  ImplicitLocOpBuilder builder_;
  SmallVector<Level> levels_;
  Value values_;
};

LogicalResult extractEntry(tensor::ExtractOp op, PatternRewriter& rewriter) {
  // The regions of those two are about to become bodies of kernels.
  if (!isSparse(op.getTensor().getType()) || op->getParentOfType<tensor::GenerateOp>() ||
      op->getParentOfType<tensor::PadOp>())
    return failure();
  rewriter.replaceOp(op, Search(op, rewriter).build(op->getParentOfType<linalg::LinalgOp>()));
  return success();
}

}  // namespace

void addIndexingPatterns(RewritePatternSet& patterns) {
  patterns.add(gather).add(scatter).add(extractEntry);
}

}  // namespace spargo::compiler
