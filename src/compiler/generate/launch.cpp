#include "compiler/generate/launch.h"

#include "compiler/builders.h"
#include "compiler/checks/counting.h"
#include "compiler/dialect/dialect.h"
#include "compiler/dialect/kernel_recipe.h"
#include "compiler/generate/driver.h"
#include "compiler/generate/emitter.h"
#include "compiler/generate/joins.h"
#include "compiler/stored_entries.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

StringRef describeShape(const Schedule& schedule, const Layout& layout) {
  if (schedule.serial)
    return "a reduction that takes each result's terms in order";
  if (findGivenDriver(schedule.op))
    return "a reduction over the terms that stored entries give";
  if (schedule.driverGivesItems)
    return "a reduction over stored entries";
  if (schedule.reduces)
    return schedule.driver ? "a reduction at each stored entry" : "a reduction";
  if (schedule.filters)
    return "a filter of stored entries";
  if (schedule.newPattern && layout.recipe.accumulators == 0)
    return isMerge(schedule) ? "a map over a merged pattern" : "a map over a new pattern";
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

/// Whether a pattern that holds more entries than a tensor of this type can have its format too.
bool suitsLargerPattern(RankedTensorType type) {
  const sparse_tensor::SparseTensorType sparse(type);
  return llvm::none_of(sparse.getLvlTypes(), sparse_tensor::isNOutOfMLT) &&
         !llvm::is_contained({8U, 16U}, sparse.getPosWidth()) &&
         !llvm::is_contained({8U, 16U}, sparse.getCrdWidth());
}

/// Like the result if that is sparse, and else like a source that it is merged from.
RankedTensorType newPatternType(const Schedule& schedule) {
  linalg::GenericOp op = schedule.op;
  auto like = cast<RankedTensorType>(op.getType(0));
  if (!isSparse(like)) {
    const SourceSet first = schedule.newPattern->cover.terms().front();
    const Value tensor = schedule.sources[membersOf(first).front()].tensor;
    like = cast<RankedTensorType>(tensor.getType());
    if (storesPadding(tensor))
      return coordinateListType(like);
  }
  return suitsLargerPattern(like) ? like : coordinateListType(like);
}

/// The terms that a reduction takes in, or else what a map yields.
SmallVector<Value> yieldedTerms(const Schedule& schedule) {
  linalg::GenericOp op = schedule.op;
  if (!schedule.combiners.front())
    return {op.getBody()->getTerminator()->getOperand(0)};
  SmallVector<Value> terms;
  Value running = op.getRegionOutputArgs().front();
  for (Operation* link : schedule.combiners.front()->chain()) {
    terms.push_back(link->getOperand(link->getOperand(0) == running ? 1 : 0));
    running = link->getResult(0);
  }
  return terms;
}

}  // namespace

void createNewPattern(Schedule& schedule) {
  if (!schedule.newPattern)
    return;
  OpBuilder builder(schedule.op);
  schedule.sources[*schedule.driver].tensor =
      createPattern(builder, schedule, *schedule.newPattern, newPatternType(schedule));
}

void addKeepFlags(Schedule& schedule) {
  if (!schedule.filters)
    return;
  linalg::GenericOp op = schedule.op;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  const Type flag = builder.getI1Type();
  const Value out = op.getOutputs().front();
  const Value yes = arith::ConstantOp::create(builder, builder.getBoolAttr(true));
  const SmallVector<Value> terms = yieldedTerms(schedule);
  // A reduction keeps the entries that `outs` has, and those that any term gives.
  const bool keepsOuts = schedule.reduces && schedule.arguments.back().source;
  const Value flags = keepsOuts
                          ? createWithValues(builder, op.getLoc(), out,
                                             createForEachEntry(builder, op.getLoc(), out, yes))
                          : createEmptyLike(builder, op.getLoc(), out,
                                            cast<RankedTensorType>(out.getType()).clone(flag));
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.push_back(AffineMap(maps.back()));
  auto flagged =
      linalg::GenericOp::create(builder, TypeRange{out.getType(), flags.getType()}, op.getInputs(),
                                ValueRange{out, flags}, maps, op.getIteratorTypesArray());
  flagged.getRegion().takeBody(op.getRegion());
  const Value kept = flagged.getBody()->addArgument(flag, op.getLoc());
  op.getResult(0).replaceAllUsesWith(flagged.getResult(0));
  op.erase();

  Operation* yield = flagged.getBody()->getTerminator();
  builder.setInsertionPoint(yield);
  Value keep = schedule.reduces ? kept : Value();
  for (const Value term : terms) {
    const Value isPresent = createIfPresent(builder, builder.getLoc(), term, yes);
    keep = keep ? arith::OrIOp::create(builder, keep, isPresent) : isPresent;
  }
  yield->insertOperands(1, keep);
  schedule.op = flagged;
  schedule.combiners.push_back(schedule.reduces ? Combiner::find(flagged, 1) : std::nullopt);
  schedule.arguments.emplace_back();
  if (keepsOuts) {
    schedule.arguments.back().source = schedule.sources.size();
    schedule.sources.push_back({flags, maps.back(), true});
  }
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
