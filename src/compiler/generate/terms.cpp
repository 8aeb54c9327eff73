#include "compiler/generate/terms.h"

#include "compiler/analysis/reductions.h"
#include "compiler/builders.h"
#include "compiler/generate/driver.h"
#include "compiler/generate/joins.h"
#include "compiler/stored_entries.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

class TermReduction {
public:
  TermReduction(const Schedule& schedule, const Terms& terms)
      : schedule_(schedule), terms_(terms), op_(schedule.op), builder_(op_.getLoc(), op_) {}

  SmallVector<linalg::GenericOp> build() && {
    SmallVector<Value> results = op_.getOutputs();
    if (isSparse(op_.getType(0))) {
      const Iterations entries =
          schedule_.newPattern.value_or(Iterations{Cover::of(SourceSet{1} << *schedule_.driver),
                                                   loopsOf(op_.getIndexingMapsArray().back())});
      groups_ = createPattern(builder_, schedule_, entries,
                              coordinateListType(cast<RankedTensorType>(op_.getType(0))));
      for (auto [number, result] : llvm::enumerate(results))
        result = seeds(number);
    }
    // Terms that are counted, or taken in order, must all be there at once.
    results = terms_.countsAbsent || schedule_.serial
                  ? addTerms(createTerms(builder_, schedule_, terms_, groups_, nullptr), results)
                  : addEachPart(results);
    if (groups_)
      toSparse(results);
    for (auto [result, replacement] : llvm::zip(op_.getResults(), results))
      result.replaceAllUsesWith(replacement);
    op_.erase();
    return std::move(made_);
  }

private:
  /// For each entry of the result, that of `outs`, or else what a reduction starts from.
  Value seeds(unsigned result) {
    const Value out = op_.getOutputs()[result];
    const Type element = cast<ShapedType>(out.getType()).getElementType();
    const sparse_tensor::ReduceOp custom = findCustomReduction(op_, result);
    const Value start =
        custom ? buildStart(builder_, custom) : createZero(builder_, op_.getLoc(), element);
    const Value starts = createForEachEntry(builder_, op_.getLoc(), groups_, start);
    if (!schedule_.arguments[op_.getNumDpsInputs() + result].source)
      return starts;
    const Value seeded = createElementwise(
        builder_, op_.getLoc(), createWithValues(builder_, op_.getLoc(), groups_, starts), out,
        [](OpBuilder& body, Location location, Value left, Value right) {
          return createWhereStored(body, location, left, right, /*keepsLeft=*/true);
        });
    made_.push_back(seeded.getDefiningOp<linalg::GenericOp>());
    return createStoredValues(builder_, op_.getLoc(), seeded);
  }

  SmallVector<Value> addEachPart(ValueRange starts) {
    const Value zero = arith::ConstantIntOp::create(builder_, 0, 64);
    SmallVector<Value> carried = {zero};
    llvm::append_range(carried, starts);
    auto loop = scf::WhileOp::create(
        builder_, ValueRange(carried).getTypes(), carried,
        [&](OpBuilder& before, Location location, ValueRange values) {
          const Value goesOn =
              arith::CmpIOp::create(before, location, arith::CmpIPredicate::sge, values[0], zero);
          scf::ConditionOp::create(before, location, goesOn, values);
        },
        nullptr);
    const OpBuilder::InsertionGuard guard(builder_);
    builder_.setInsertionPointToStart(loop.getAfterBody());
    const ValueRange values = loop.getAfterArguments();
    TermsOp part = createTerms(builder_, schedule_, terms_, groups_, values[0]);
    carried = addTerms(part, values.drop_front());
    carried.insert(carried.begin(),
                   tensor::ExtractOp::create(builder_, part.getNext(), ValueRange()));
    scf::YieldOp::create(builder_, carried);
    return loop.getResults().drop_front();
  }

  /// The op again, driven by the terms. With groups, a new last loop counts through those.
  SmallVector<Value> addTerms(TermsOp part, ValueRange outs) {
    const unsigned group = op_.getNumLoops(), loopCount = group + (groups_ ? 1 : 0);
    const auto over = [&](ArrayRef<unsigned> loops) {
      return AffineMap::getMultiDimMapWithTargets(loopCount, loops, op_.getContext());
    };
    SmallVector<AffineMap> maps =
        llvm::map_to_vector(op_.getIndexingMapsArray(), [&](AffineMap map) {
          return AffineMap::get(loopCount, 0, map.getResults(), op_.getContext());
        });
    SmallVector<utils::IteratorType> iterators = op_.getIteratorTypesArray();
    Loops listed = terms_.loops;
    if (groups_) {
      listed.insert(listed.begin(), group);
      llvm::fill(MutableArrayRef(maps).take_back(outs.size()), over(group));
      iterators.assign(group, utils::IteratorType::reduction);
      iterators.push_back(utils::IteratorType::parallel);
    }
    SmallVector<Value> inputs = op_.getInputs();
    maps.insert(maps.begin() + inputs.size(), over(listed));
    inputs.push_back(part.getTerms());

    auto driven =
        linalg::GenericOp::create(builder_, outs.getTypes(), inputs, outs, maps, iterators);
    driven.getRegion().takeBody(op_.getRegion());
    driven.getBody()->insertArgument(inputs.size() - 1, builder_.getI1Type(), op_.getLoc());
    driven->setDiscardableAttrs(op_->getDiscardableAttrDictionary());
    driven->removeAttr(linalg::LinalgDialect::kMemoizedIndexingMapsAttrName);
    if (terms_.countsAbsent)
      driven->setAttr(kCountsAbsentAttr, builder_.getUnitAttr());
    made_.push_back(driven);
    return driven.getResults();
  }

  void toSparse(SmallVector<Value>& results) {
    for (Value& result : results)
      result = createWithValues(builder_, op_.getLoc(), groups_, result);
    if (schedule_.filters)
      results = {FilterOp::create(builder_, op_.getType(0), results[0], results[1])};
    for (auto [result, type] : llvm::zip(results, op_.getResultTypes()))
      result = createConversion(builder_, op_.getLoc(), result, cast<RankedTensorType>(type));
  }

  const Schedule& schedule_;
  const Terms& terms_;
  linalg::GenericOp op_;
  ImplicitLocOpBuilder builder_;
  Value groups_;  ///< The pattern of sparse results.
  SmallVector<linalg::GenericOp> made_;
};

}  // namespace

SmallVector<linalg::GenericOp> reduceOverTerms(const Schedule& schedule, const Terms& terms) {
  return TermReduction(schedule, terms).build();
}

}  // namespace spargo::compiler
