#include "compiler/generate/launch.h"

#include "compiler/builders.h"
#include "compiler/checks/counting.h"
#include "compiler/dialect/dialect.h"
#include "compiler/dialect/kernel_recipe.h"
#include "compiler/generate/emitter.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

StringRef describeShape(const Schedule& schedule, const Layout& layout) {
  if (schedule.serial)
    return "a reduction that takes each result's terms in order";
  if (schedule.driverGivesItems)
    return "a reduction over stored entries";
  if (schedule.reduces)
    return schedule.driver ? "a reduction at each stored entry" : "a reduction";
  if (schedule.filters)
    return "a filter of stored entries";
  if (!schedule.mergedFrom.empty() && layout.recipe.accumulators == 0)
    return "a map over a merged pattern";
  if (llvm::all_of(schedule.combiners, [](const auto& combiner) { return combiner.has_value(); }))
    return schedule.driver ? "a total of stored entries" : "a total";
  if (layout.recipe.accumulators > 0)
    return "a map with totals";
  return schedule.driver ? "a map over stored entries" : "a map";
}

/// The product of the sizes, or -1 if it is too large for the runtime to count with.
Value iterationsOf(Emitter& emitter, ValueRange sizes) {
  if (sizes.size() < 2)
    return sizes.empty() ? emitter.constant(1) : sizes.front();
  Value product;
  for (const Value size : sizes)
    product = createProduct(emitter, emitter.getLoc(), product, size);
  return emitter.select(createFitsBits(emitter, sizes, kSpargoIterationBits), product,
                        emitter.constant(-1));
}

Values programWords(Emitter& emitter, const Schedule& schedule) {
  linalg::GenericOp op = schedule.op;
  SmallVector<Int> sizes;
  for (const Range& range : cast<linalg::LinalgOp>(*op).createLoopRanges(emitter, op.getLoc()))
    sizes.push_back(
        emitter.toInt(getValueOrCreateConstantIndexOp(emitter, op.getLoc(), range.size)));
  const auto extentOf = [&](const Loops& loops) {
    return iterationsOf(
        emitter, llvm::map_to_vector(loops, [&](unsigned loop) -> Value { return sizes[loop]; }));
  };
  Values words = {extentOf(schedule.pointLoops), extentOf(schedule.itemLoops)};
  llvm::append_range(words, sizes);
  for (const Value scalar : schedule.scalars)
    llvm::append_range(words, emitter.toWords(scalar));
  return words;
}

/// A sparse result comes in the driver's format and order of dimensions. `keep` may be null.
Value toResultForm(Emitter& emitter, Value launched, Value keep, const Source& driver,
                   OpResult result) {
  auto op = cast<linalg::GenericOp>(result.getOwner());
  const Loops driven = loopsOf(driver.map);
  const auto permutation =
      llvm::map_to_vector(loopsOf(op.getIndexingMapMatchingResult(result)), [&](unsigned loop) {
        return static_cast<int32_t>(llvm::find(driven, loop) - driven.begin());
      });
  if (keep) {
    // The driver's own format might pad the entries that are left.
    const auto order = llvm::to_vector(llvm::seq<unsigned>(permutation.size()));
    const Type type =
        llvm::is_sorted(permutation)
            ? result.getType()
            : compressedType(cast<RankedTensorType>(launched.getType()), order, false);
    launched = FilterOp::create(emitter, type, launched, keep);
  }
  if (!llvm::is_sorted(permutation))
    return TransposeOp::create(emitter, result.getType(), launched, permutation);
  if (launched.getType() != result.getType())
    return ConvertOp::create(emitter, result.getType(), launched);
  return launched;
}

}  // namespace

void createMergedDriver(Schedule& schedule) {
  if (schedule.mergedFrom.empty())
    return;
  ImplicitLocOpBuilder builder(schedule.op.getLoc(), schedule.op);
  Source& driver = schedule.sources[*schedule.driver];
  auto like = cast<RankedTensorType>(schedule.op.getResult(0).getType());
  if (!isSparse(like)) {
    const Value first = schedule.sources[schedule.mergedFrom.front().front()].tensor;
    like = compressedType(cast<RankedTensorType>(first.getType()), {0, 1}, /*denseFirst=*/true);
  }
  const auto merge = [&](const Source& left, const Source& right, bool intersect) -> Source {
    const auto type = like.clone(builder.getI1Type());
    return {MergePatternsOp::create(builder, type, left.tensor, right.tensor, intersect,
                                    left.map != driver.map, right.map != driver.map),
            driver.map, true};
  };
  Source all;
  for (const auto& term : schedule.mergedFrom) {
    Source common = schedule.sources[term.front()];
    for (const unsigned source : llvm::drop_begin(term))
      common = merge(common, schedule.sources[source], true);
    all = all.tensor ? merge(all, common, false) : common;
  }
  driver = all;
}

void addKeepFlags(Schedule& schedule) {
  if (!schedule.filters)
    return;
  linalg::GenericOp op = schedule.op;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  const Type flag = builder.getI1Type();
  const Value out = op.getOutputs().front();
  const Value flags =
      createEmptyLike(builder, op.getLoc(), out, cast<RankedTensorType>(out.getType()).clone(flag));
  const Value yes = arith::ConstantOp::create(builder, builder.getBoolAttr(true));
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.push_back(AffineMap(maps.back()));
  auto flagged =
      linalg::GenericOp::create(builder, TypeRange{out.getType(), flags.getType()}, op.getInputs(),
                                ValueRange{out, flags}, maps, op.getIteratorTypesArray());
  flagged.getRegion().takeBody(op.getRegion());
  flagged.getBody()->addArgument(flag, op.getLoc());
  op.getResult(0).replaceAllUsesWith(flagged.getResult(0));
  op.erase();

  Operation* yield = flagged.getBody()->getTerminator();
  const Value element = yield->getOperand(0);
  builder.setInsertionPoint(yield);
  auto isPresent = sparse_tensor::UnaryOp::create(builder, flag, element);
  builder.createBlock(&isPresent.getPresentRegion(), {}, element.getType(), builder.getLoc());
  sparse_tensor::YieldOp::create(builder, yes);
  yield->insertOperands(1, isPresent.getResult());
  schedule.op = flagged;
  schedule.arguments.emplace_back();
  schedule.combiners.emplace_back();
}

void replaceByLaunch(const Schedule& schedule, const Layout& layout) {
  linalg::GenericOp op = schedule.op;
  Emitter emitter(op.getLoc(), op);
  const bool sparseResults = isSparse(op.getResult(0).getType());
  SmallVector<Type> types(op.getResultTypes());
  if (sparseResults) {
    const auto driver = cast<RankedTensorType>(schedule.sources[*schedule.driver].tensor.getType());
    for (Type& type : types)
      type = RankedTensorType::get(driver.getShape(), cast<ShapedType>(type).getElementType(),
                                   driver.getEncoding());
  }
  const Values words = programWords(emitter, schedule);
  auto launch = LaunchOp::create(emitter, types, describeShape(schedule, layout),
                                 packRecipe(layout.recipe), layout.inputs, words);
  if (auto remark = op->getAttrOfType<StringAttr>(kReasonAttr))
    launch.setShape((launch.getShape() + "; " + remark.getValue()).str());

  const Value keep = schedule.filters ? launch.getResult(1) : Value();
  for (auto [result, launched] :
       llvm::zip(op->getResults().drop_back(keep ? 1 : 0), launch.getResults()))
    result.replaceAllUsesWith(
        sparseResults
            ? toResultForm(emitter, launched, keep, schedule.sources[*schedule.driver], result)
            : launched);
  op.erase();
}

}  // namespace spargo::compiler
