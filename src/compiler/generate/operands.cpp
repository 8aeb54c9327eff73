#include "compiler/generate/operands.h"

#include "compiler/builders.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

bool isIndexedBy(AffineMap map, const Loops& loops) {
  return map.isProjectedPermutation() && loopsOf(map) == loops;
}

}  // namespace

Int Operands::size(unsigned loop) const {
  if (loop == entryLoop())
    return word(layout.inputWords[*schedule.driver] + kSpargoEntriesWord);
  const int64_t known = linalg::GenericOp(schedule.op).getStaticLoopRanges()[loop];
  return ShapedType::isStatic(known) && known > 0 ? emitter.constant(known)
                                                  : word(layout.firstSizeWord + loop);
}

Loops Operands::pointLoops() const {
  Loops loops = schedule.pointLoops;
  if (schedule.driver && !schedule.driverGivesItems)
    loops.insert(loops.begin(), entryLoop());
  return loops;
}

Place Operands::locate(Place place, const Loops& loops, Int index) const {
  place.coordinates.resize(entryLoop() + 1);
  if (loops.empty())
    return place;
  place.flatLoops = loops;
  place.flat = index;
  for (const unsigned loop : llvm::reverse(llvm::drop_begin(loops))) {
    const Int outer = index / size(loop);
    place.coordinates[loop] = index - outer * size(loop);
    index = outer;
  }
  place.coordinates[loops.front()] = index;
  return place;
}

Place Operands::advance(Place place, Int steps) const {
  Int& last = place.coordinates[place.flatLoops.back()];
  last = last + steps;
  place.flat = place.flat + steps;
  return place;
}

bool Operands::isFlat(const Loops& loops) const {
  linalg::GenericOp op = schedule.op;
  const auto isWhole = [&](AffineMap map) {
    return isIndexedBy(map, loops) ||
           llvm::none_of(loops, [&](unsigned loop) { return map.isFunctionOfDim(loop); });
  };
  return loops.size() <= 1 || (!schedule.driver && !op.hasIndexSemantics() &&
                               llvm::all_of(op.getIndexingMapsArray(), isWhole));
}

Place Operands::withDriverCoordinates(Place place) const {
  if (!schedule.driver)
    return place;
  const unsigned driver = *schedule.driver;
  for (auto [dimension, loop] : llvm::enumerate(loopsOf(schedule.sources[driver].map)))
    if ((layout.recipe.inputs[driver].coordinateMask >> dimension & 1) != 0)
      place.coordinates[loop] = coordinate(driver, dimension, place.coordinates[entryLoop()]);
  return place;
}

Int Operands::loadIndex(unsigned input, Value array, Int index) const {
  const auto loadAs = [&](unsigned bits) -> Values {
    Value loaded =
        emitter.load(emitter.getIntegerType(bits), array, index, Emitter::Load::Constant);
    return {bits == 64 ? loaded : arith::ExtSIOp::create(emitter, emitter.getI64Type(), loaded)};
  };
  if (narrow_)
    return {&emitter, loadAs(32).front()};
  const Value isNarrow =
      equal(word(layout.inputWords[input] + kSpargoWideWord), emitter.constant(0));
  return {&emitter,
          emitter.branch(isNarrow, [&] { return loadAs(32); }, [&] { return loadAs(64); }).front()};
}

Int Operands::position(unsigned input, Int group) const {
  return loadIndex(input, pointer(layout.inputWords[input] + kSpargoPositionsWord), group);
}

Int Operands::coordinate(unsigned input, unsigned dimension, Int entry) const {
  return loadIndex(input, pointer(layout.inputWords[input] + kSpargoSparseWords + dimension),
                   entry);
}

Int Operands::lookUp(unsigned source, const Place& place) const {
  if (!layout.recipe.inputs[source].followsDriver)
    return search(source, place);
  const Int positions = word(layout.inputWords[source] + kSpargoPositionsWord);
  const Values entry = emitter.branch(
      equal(positions, emitter.constant(0)), [&] { return Values{place.coordinates[entryLoop()]}; },
      [&] { return Values{search(source, place)}; });
  return {&emitter, entry.front()};
}

/// The entries ascend in the dimensions, taken in the order in which the format's levels first name
/// them. So each coordinate narrows the range by bisection. The first has positions instead, unless
/// those would far outnumber the entries; then it has coordinates like the others.
Int Operands::search(unsigned source, const Place& place) const {
  const Source& sparse = schedule.sources[source];
  SetVector<unsigned> dimensions;
  const auto type = sparse_tensor::getSparseTensorType(sparse.tensor);
  for (const AffineExpr level : type.getExpandedDimToLvl().getResults())
    for (const unsigned dimension : llvm::seq(sparse.map.getNumResults()))
      if (level.isFunctionOfDim(dimension))
        dimensions.insert(dimension);

  const auto asInt = [&](Value value) { return Int{&emitter, value}; };
  const auto lowerBound = [&](Int begin, Int end, unsigned dimension, Int wanted) -> Int {
    return asInt(emitter
                     .loopWhile(
                         {begin, end},
                         [&](Values range) { return less(asInt(range[0]), asInt(range[1])); },
                         [&](Values range) -> Values {
                           const Int middle = (asInt(range[0]) + asInt(range[1])) / 2;
                           const Value before = less(coordinate(source, dimension, middle), wanted);
                           return {emitter.select(before, middle + 1, range[0]),
                                   emitter.select(before, range[1], middle)};
                         })
                     .front());
  };
  const unsigned major = dimensions.front();
  const Int first = evaluate(sparse.map.getResult(major), place);
  const Int entries = word(layout.inputWords[source] + kSpargoEntriesWord);
  const auto byPositions = [&] {
    return Values{position(source, first), position(source, first + 1)};
  };
  const auto byBisection = [&] {
    const Int begin = lowerBound(emitter.constant(0), entries, major, first);
    return Values{begin, lowerBound(begin, entries, major, first + 1)};
  };
  const Int coordinates = word(layout.inputWords[source] + kSpargoSparseWords + major);
  // An array of no entries has no address either.
  const Value isGrouped = arith::AndIOp::create(emitter, equal(coordinates, emitter.constant(0)),
                                                less(emitter.constant(0), entries));
  const Values range =
      type.isDenseLvl(0) ? byPositions() : emitter.branch(isGrouped, byPositions, byBisection);
  Int begin = asInt(range[0]), end = asInt(range[1]);
  for (const unsigned dimension : llvm::drop_begin(dimensions)) {
    const Int wanted = evaluate(sparse.map.getResult(dimension), place);
    begin = lowerBound(begin, end, dimension, wanted);
    if (dimension != dimensions.back()) {
      end = lowerBound(begin, end, dimension, wanted + 1);
      continue;
    }
    // The last coordinate is unique, so only one entry can match.
    const auto ifMatches = [&] {
      return Values{
          emitter.select(equal(coordinate(source, dimension, begin), wanted), end, begin)};
    };
    end = asInt(emitter.branch(less(begin, end), ifMatches, [&] { return Values{begin}; }).front());
  }
  return {&emitter, emitter.select(less(begin, end), begin, emitter.constant(-1))};
}

Int Operands::evaluate(AffineExpr expression, const Place& place) const {
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return place.coordinates[dimension.getPosition()];
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return emitter.constant(constant.getValue());
  const Int left = evaluate(cast<AffineBinaryOpExpr>(expression).getLHS(), place);
  const Int right = evaluate(cast<AffineBinaryOpExpr>(expression).getRHS(), place);
  switch (expression.getKind()) {
  case AffineExprKind::Add: return left + right;
  case AffineExprKind::Mul: return left * right;
  case AffineExprKind::CeilDiv: return emitBinary<arith::CeilDivSIOp>(left, right);
  case AffineExprKind::FloorDiv: return emitBinary<arith::FloorDivSIOp>(left, right);
  default: return left - emitBinary<arith::FloorDivSIOp>(left, right) * right;
  }
}

Int Operands::offset(AffineMap map, const Place& place, unsigned firstSizeWord) const {
  if (!place.flatLoops.empty() && isIndexedBy(map, place.flatLoops))
    return place.flat;
  Int offset = emitter.constant(0);
  for (auto [dimension, expression] : llvm::enumerate(map.getResults())) {
    auto loop = dyn_cast<AffineDimExpr>(expression);
    const Int extent = loop ? size(loop.getPosition()) : word(firstSizeWord + dimension);
    offset = offset * extent + evaluate(expression, place);
  }
  return offset;
}

Value Operands::loadEntry(unsigned source, Int entry) const {
  return emitter.load(getElementTypeOrSelf(layout.inputs[source]),
                      pointer(layout.inputWords[source] + kSpargoValuesWord), entry,
                      layout.isReused(source) ? Emitter::Load::Plain : Emitter::Load::Constant);
}

Value Operands::load(unsigned source, const Place& place) const {
  return loadEntry(source, source == schedule.driver ? place.coordinates[entryLoop()]
                                                     : offset(schedule.sources[source].map, place,
                                                              layout.inputWords[source] + 1));
}

void Operands::store(unsigned result, const Place& place, Value value) const {
  linalg::GenericOp op = schedule.op;
  const Int index = layout.recipe.results[result].rank < 0
                        ? place.coordinates[entryLoop()]
                        : offset(op.getIndexingMapMatchingResult(op->getResult(result)), place, 0);
  emitter.store(value, pointer(layout.firstResultWord + result), index);
}

/// A read outside the tensor is undefined in MLIR. Here it gives zero rather than a fault.
Value Operands::gather(unsigned input, ValueRange indices) const {
  Value inside = arith::ConstantIntOp::create(emitter, 1, 1);
  Int offset = emitter.constant(0);
  for (auto [dimension, index] : llvm::enumerate(indices)) {
    const Int extent = word(layout.inputWords[input] + 1 + dimension);
    const Int along = emitter.toInt(index);
    inside = arith::AndIOp::create(
        emitter, inside, arith::CmpIOp::create(emitter, arith::CmpIPredicate::ult, along, extent));
    offset = offset * extent + along;
  }
  const Type element = getElementTypeOrSelf(layout.inputs[input]);
  return emitter
      .branch(
          inside, [&] { return Values{loadEntry(input, offset)}; },
          [&] { return Values{createZero(emitter, emitter.getLoc(), element)}; })
      .front();
}

void Operands::resolveCaptures(Region& region) const {
  const OpBuilder::InsertionGuard guard(emitter);
  region.walk([&](tensor::ExtractOp extract) {
    emitter.setInsertionPoint(extract);
    const auto* found = llvm::find(schedule.gathered, extract.getTensor());
    const unsigned input = schedule.sources.size() + (found - schedule.gathered.begin());
    extract.replaceAllUsesWith(gather(input, extract.getIndices()));
    extract.erase();
  });

  DenseMap<Value, unsigned> scalarWords;
  unsigned next = layout.firstScalarWord;
  for (const Value scalar : schedule.scalars)
    scalarWords[scalar] = std::exchange(next, next + wordCount(scalar.getType()));
  region.walk([&](Operation* op) {
    emitter.setInsertionPoint(op);
    for (OpOperand& operand : op->getOpOperands()) {
      Value value = operand.get();
      if (region.isAncestor(value.getParentRegion()))
        continue;
      const auto found = scalarWords.find(value);
      operand.set(found == scalarWords.end()
                      ? emitter.clone(*value.getDefiningOp())->getResult(0)
                      : emitter.fromWords(value.getType(), words_.drop_front(found->second)));
    }
  });
}

}  // namespace spargo::compiler
