#include "compiler/normalise/move_entries.h"

#include "compiler/analysis/absence.h"
#include "compiler/builders.h"
#include "compiler/checks/counting.h"
#include "compiler/checks/operand_checks.h"
#include "compiler/dialect/dialect.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

using Values = SmallVector<Value>;

struct Place {
  Values indices;
  Value exists;  ///< Null if it always does.
};

/// Builds the sparse result of one op.
class Mover : public ImplicitLocOpBuilder {
public:
  Mover(Operation* op, PatternRewriter& rewriter)
      : ImplicitLocOpBuilder(op->getLoc(), rewriter), op_(op), rewriter_(rewriter) {
    buildOperandChecks(*this, op);
  }

  static bool serves(Operation* op) {
    return isSparse(op->getResult(0).getType()) &&
           llvm::none_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>);
  }

  Values valuesOf(ArrayRef<OpFoldResult> mixed) {
    return getValueOrCreateConstantIndexOp(*this, getLoc(), mixed);
  }
  Values sizesOf(Value tensor) { return valuesOf(tensor::getMixedSizes(*this, getLoc(), tensor)); }
  ArithBuilder arithmetic() { return {*this, getLoc()}; }

  void start(ValueRange sizes) {
    const SmallVector<int64_t> open(sizes.size(), ShapedType::kDynamic);
    result_ = tensor::EmptyOp::create(*this, type().clone(open), sizes);
  }

  /// `placeOf` takes an entry's coordinates and value, and builds through this object.
  void move(Value source, function_ref<Place(ValueRange, Value)> placeOf) {
    const auto insert = [&](OpBuilder& body, Location, ValueRange coordinates, Value value,
                            ValueRange carried) {
      const InsertionGuard guard(*this);
      restoreInsertionPoint(body.saveInsertionPoint());
      const Place place = placeOf(coordinates, value);
      const auto inserted = [&](OpBuilder& at) -> Value {
        return tensor::InsertOp::create(at, getLoc(), value, carried[0], place.indices);
      };
      sparse_tensor::YieldOp::create(
          *this, place.exists ? createChoice(*this, getLoc(), place.exists, inserted, carried[0])
                              : inserted(*this));
    };
    result_ = sparse_tensor::ForeachOp::create(*this, distinctEntries(source), result_, insert)
                  .getResult(0);
  }

  LogicalResult finish() {
    rewriter_.replaceOp(op_, createConversion(*this, getLoc(), result_, type()));
    return success();
  }

private:
  RankedTensorType type() const { return cast<RankedTensorType>(op_->getResult(0).getType()); }

  /// A later insertion replaces an earlier one, so repeated entries are added first.
  Value distinctEntries(Value source) {
    const sparse_tensor::SparseTensorType own(cast<RankedTensorType>(source.getType()));
    if (own.getDimRank() == 0 || (own.hasEncoding() && own.isUniqueLvl(own.getLvlRank() - 1)))
      return source;
    const auto order = llvm::to_vector(llvm::seq<unsigned>(own.getDimRank()));
    return createConversion(*this, getLoc(), source, compressedType(own, order, false));
  }

  Operation* op_;
  PatternRewriter& rewriter_;
  Value result_;
};

LogicalResult slice(tensor::ExtractSliceOp op, PatternRewriter& rewriter) {
  if (!Mover::serves(op))
    return failure();
  Mover mover(op, rewriter);
  const Values offsets = mover.valuesOf(op.getMixedOffsets());
  const Values sizes = mover.valuesOf(op.getMixedSizes());
  const Values strides = mover.valuesOf(op.getMixedStrides());
  const llvm::SmallBitVector dropped = op.getDroppedDims();
  const auto withoutDropped = [&](const Values& all) {
    Values kept;
    for (const auto [dimension, value] : llvm::enumerate(all))
      if (!dropped[dimension])
        kept.push_back(value);
    return kept;
  };
  mover.start(withoutDropped(sizes));
  mover.move(op.getSource(), [&](ValueRange coordinates, Value) -> Place {
    using arith::CmpIPredicate;
    ArithBuilder arithmetic = mover.arithmetic();
    Value within = arith::ConstantOp::create(mover, mover.getBoolAttr(true));
    Values indices;
    for (const auto [dimension, coordinate] : llvm::enumerate(coordinates)) {
      const Value distance = arithmetic.sub(coordinate, offsets[dimension]);
      const Value index = arith::DivSIOp::create(mover, distance, strides[dimension]);
      const Value onStep = arith::CmpIOp::create(mover, CmpIPredicate::eq, distance,
                                                 arithmetic.mul(index, strides[dimension]));
      const Value inRange =
          arith::CmpIOp::create(mover, CmpIPredicate::ult, index, sizes[dimension]);
      within = arithmetic._and(within, arithmetic._and(onStep, inRange));
      indices.push_back(index);
    }
    return {withoutDropped(indices), within};
  });
  return mover.finish();
}

Value isNonzero(ImplicitLocOpBuilder& builder, Value number) {
  const Value zero = createZero(builder, builder.getLoc(), number.getType());
  if (isa<ComplexType>(number.getType()))
    return complex::NotEqualOp::create(builder, number, zero);
  if (isa<FloatType>(number.getType()))
    return arith::CmpFOp::create(builder, arith::CmpFPredicate::UNE, number, zero);
  return arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, number, zero);
}

LogicalResult concatenate(Operation* op, uint64_t joined, PatternRewriter& rewriter) {
  if (!Mover::serves(op))
    return failure();
  Mover mover(op, rewriter);
  Values starts = {arith::ConstantIndexOp::create(mover, 0)};
  for (const Value input : op->getOperands())
    starts.push_back(mover.arithmetic().add(starts.back(), mover.sizesOf(input)[joined]));
  Values sizes = mover.sizesOf(op->getOperand(0));
  sizes[joined] = starts.back();
  mover.start(sizes);
  for (OpOperand& input : op->getOpOperands())
    mover.move(input.get(), [&](ValueRange coordinates, Value value) {
      Place place{coordinates, storesPadding(input.get()) ? isNonzero(mover, value) : Value()};
      place.indices[joined] =
          mover.arithmetic().add(coordinates[joined], starts[input.getOperandNumber()]);
      return place;
    });
  return mover.finish();
}

/// How many neighbouring dimensions of the source become how many of the result.
struct Regrouping {
  std::size_t from, to;
};

/// Keeps the row-major order of the elements within each group.
LogicalResult reshape(Operation* op, PatternRewriter& rewriter, ArrayRef<Regrouping> groups,
                      function_ref<Values(Mover&)> resultSizes) {
  if (!Mover::serves(op))
    return failure();
  Mover mover(op, rewriter);
  const Values from = mover.sizesOf(op->getOperand(0)), to = resultSizes(mover);
  for (ArrayRef<Value> rest = from; const Regrouping group : groups) {
    if (group.from > 1)
      cf::AssertOp::create(mover, createFitsBits(mover, rest.take_front(group.from), 63),
                           "the dimensions that this reshape joins have 2^63 or more places");
    rest = rest.drop_front(group.from);
  }
  mover.start(to);
  mover.move(op->getOperand(0), [&](ValueRange coordinates, Value) {
    ArithBuilder arithmetic = mover.arithmetic();
    Place place{Values(to.size())};
    Regrouping done{0, 0};
    for (const Regrouping group : groups) {
      Value linear = arith::ConstantIndexOp::create(mover, 0);
      for (const std::size_t dimension : llvm::seq(done.from, done.from + group.from))
        linear = arithmetic.add(arithmetic.mul(linear, from[dimension]), coordinates[dimension]);
      for (const std::size_t dimension : llvm::reverse(llvm::seq(done.to, done.to + group.to))) {
        place.indices[dimension] = arith::RemUIOp::create(mover, linear, to[dimension]);
        linear = arith::DivUIOp::create(mover, linear, to[dimension]);
      }
      done = {done.from + group.from, done.to + group.to};
    }
    return place;
  });
  return mover.finish();
}

LogicalResult expand(tensor::ExpandShapeOp op, PatternRewriter& rewriter) {
  auto groups = llvm::map_to_vector(op.getReassociationIndices(),
                                    [](const auto& parts) { return Regrouping{1, parts.size()}; });
  if (groups.empty())
    groups.push_back({0, static_cast<std::size_t>(op.getType().getRank())});
  return reshape(op, rewriter, groups,
                 [&](Mover& mover) { return mover.valuesOf(op.getMixedOutputShape()); });
}

LogicalResult collapse(tensor::CollapseShapeOp op, PatternRewriter& rewriter) {
  const auto groups = llvm::map_to_vector(
      op.getReassociationIndices(), [](const auto& parts) { return Regrouping{parts.size(), 1}; });
  return reshape(op, rewriter, groups, [&](Mover& mover) {
    const Values parts = mover.sizesOf(op.getSrc());
    return llvm::map_to_vector(op.getReassociationIndices(), [&](const auto& group) {
      Value size;
      for (const int64_t part : group)
        size = createProduct(mover, op.getLoc(), size, parts[part]);
      return size;
    });
  });
}

LogicalResult reshapeFreely(tensor::ReshapeOp op, PatternRewriter& rewriter) {
  if (!Mover::serves(op))
    return failure();
  const Regrouping all{op.getSource().getType().getShape().size(), op.getType().getShape().size()};
  return reshape(op, rewriter, all, [&](Mover& mover) { return sizesFromShapeOperand(mover, op); });
}

}  // namespace

void addEntryMovingPatterns(RewritePatternSet& patterns) {
  patterns.add(slice).add(expand).add(collapse).add(reshapeFreely);
  patterns.add(+[](tensor::ConcatOp op, PatternRewriter& rewriter) {
    return concatenate(op, op.getDim(), rewriter);
  });
  patterns.add(+[](sparse_tensor::ConcatenateOp op, PatternRewriter& rewriter) {
    return concatenate(op, op.getDimension(), rewriter);
  });
}

}  // namespace spargo::compiler
