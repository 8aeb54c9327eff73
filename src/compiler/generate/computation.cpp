#include "compiler/generate/computation.h"

#include "compiler/builders.h"
#include "compiler/generate/body.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

Type elementOf(const Schedule& schedule, unsigned result) {
  return getElementTypeOrSelf(schedule.op->getResult(result));
}

/// A huge tensor's count may not fit an integer, so it is kept both rounded and wrapped.
struct Count {
  Count(Emitter& emitter, Int number)
      : rounded(arith::SIToFPOp::create(emitter, emitter.getF64Type(), number)), wrapped(number) {}

  template <typename RealOp, typename IntegerOp>
  void update(Emitter& emitter, Int number) {
    rounded = RealOp::create(emitter, rounded, Count(emitter, number).rounded);
    wrapped = IntegerOp::create(emitter, wrapped, number);
  }

  Value rounded, wrapped;
};

Value multiplyByCount(Emitter& emitter, Value value, const Count& count) {
  const Type type = value.getType();
  if (isa<ComplexType>(type)) {
    const Value re = multiplyByCount(emitter, complex::ReOp::create(emitter, value), count);
    const Value im = multiplyByCount(emitter, complex::ImOp::create(emitter, value), count);
    return complex::CreateOp::create(emitter, type, re, im);
  }
  if (isa<FloatType>(type)) {
    if (type.isF64())
      return arith::MulFOp::create(emitter, value, count.rounded);
    const Value wide = arith::ExtFOp::create(emitter, emitter.getF64Type(), value);
    return arith::TruncFOp::create(emitter, type,
                                   arith::MulFOp::create(emitter, wide, count.rounded));
  }
  const Value product = arith::MulIOp::create(emitter, emitter.toInt(value), count.wrapped);
  return emitter.fromWords(type, emitter.toInt(product));
}

}  // namespace

SmallVector<unsigned> Computation::accumulatingResults() const {
  return llvm::filter_to_vector(llvm::seq(schedule_.op->getNumResults()),
                                [&](unsigned result) { return schedule_.accumulates(result); });
}

Values Computation::identities() const {
  return llvm::map_to_vector(accumulatingResults(), [&](unsigned result) {
    return schedule_.combiners[result]->identity(emitter_);
  });
}

Values Computation::combine(const Values& left, const Values& right) const {
  Values combined;
  for (auto [number, result] : llvm::enumerate(accumulatingResults()))
    combined.push_back(schedule_.combiners[result]->apply(emitter_, left[number], right[number]));
  return combined;
}

Values Computation::loadPartials(Int index, Emitter::Load kind) const {
  const Value partials = operands_.pointer(kSpargoPartialsWord);
  const Int first = index * operands_.layout.recipe.accumulators;
  Values loaded;
  for (auto [number, result] : llvm::enumerate(accumulatingResults())) {
    const Value partial = emitter_.offsetBy(partials, (first + number) * kSpargoPartialBytes);
    loaded.push_back(
        emitter_.load(elementOf(schedule_, result), partial, emitter_.constant(0), kind));
  }
  return loaded;
}

void Computation::storePartials(Int index, const Values& running) const {
  const Value partials = operands_.pointer(kSpargoPartialsWord);
  const Int first = index * operands_.layout.recipe.accumulators;
  for (auto [number, value] : llvm::enumerate(running))
    emitter_.store(value, emitter_.offsetBy(partials, (first + number) * kSpargoPartialBytes),
                   emitter_.constant(0));
}

Values Computation::evaluate(const Place& place, const Values& running) const {
  return evaluateWith(operands_.withDriverCoordinates(place), running,
                      Values(schedule_.sources.size()), 0);
}

/// Loads the sources from `next` on, branching at each lookup, and then runs the body.
Values Computation::evaluateWith(const Place& place, const Values& running, Values loaded,
                                 unsigned next) const {
  for (; next < loaded.size(); ++next) {
    if (!schedule_.sources[next].isSparse || next == schedule_.driver) {
      if (operands_.layout.recipe.inputs[next].readsValues)
        loaded[next] = operands_.load(next, place);
      continue;
    }
    const Int entry = operands_.lookUp(next, place);
    const auto ifAbsent = [&] { return evaluateWith(place, running, loaded, next + 1); };
    const auto ifStored = [&] {
      Values withEntry = loaded;
      withEntry[next] = operands_.loadEntry(next, entry);
      return evaluateWith(place, running, withEntry, next + 1);
    };
    return emitter_.branch(less(entry, emitter_.constant(0)), ifAbsent, ifStored);
  }

  linalg::GenericOp op = schedule_.op;
  Values arguments = llvm::map_to_vector(schedule_.arguments, [&](const Argument& argument) {
    return argument.source ? loaded[*argument.source] : argument.uniform;
  });
  for (auto [result, value] : llvm::zip(accumulatingResults(), running))
    arguments[op.getNumDpsInputs() + result] = value;
  Values results = emitBody(emitter_, op, arguments, [&](unsigned loop) -> Value {
    return arith::IndexCastOp::create(emitter_, emitter_.getIndexType(), place.coordinates[loop]);
  });
  for (auto [result, value] : llvm::enumerate(results))
    if (!value)
      value = createZero(emitter_, emitter_.getLoc(), elementOf(schedule_, result));
  return results;
}

Values Computation::runningAmong(const Values& results) const {
  return llvm::map_to_vector(accumulatingResults(),
                             [&](unsigned result) { return results[result]; });
}

void Computation::storePoint(const Place& place, const Values& results) const {
  for (auto [result, value] : llvm::enumerate(results))
    if (!schedule_.accumulates(result))
      operands_.store(result, place, value);
}

void Computation::storeTotals(const Values& running) const {
  if (!schedule_.countsAbsent)
    return finish({}, running);
  finish({}, countAbsent(operands_.size(operands_.entryLoop()), schedule_.pointLoops, running));
}

/// The values of `outs`, from which the results start.
Values Computation::seeds(const Place& place) const {
  const unsigned inputs = linalg::GenericOp(schedule_.op).getNumDpsInputs();
  return llvm::map_to_vector(accumulatingResults(), [&](unsigned result) {
    const Argument& out = schedule_.arguments[inputs + result];
    const std::optional<Combiner>& combiner = schedule_.combiners[result];
    const auto ifAbsent = [&] {
      return Values{combiner && combiner->isCustom()
                        ? combiner->identity(emitter_)
                        : createZero(emitter_, emitter_.getLoc(), elementOf(schedule_, result))};
    };
    if (!out.source)
      return out.uniform ? out.uniform : ifAbsent().front();
    if (!schedule_.sources[*out.source].isSparse || out.source == schedule_.driver)
      return operands_.load(*out.source, place);
    const Int entry = operands_.lookUp(*out.source, operands_.withDriverCoordinates(place));
    const auto ifStored = [&] { return Values{operands_.loadEntry(*out.source, entry)}; };
    return emitter_.branch(less(entry, emitter_.constant(0)), ifAbsent, ifStored).front();
  });
}

/// Takes in the driver's absent entries, each of which stands for every iteration of `dense`.
Values Computation::countAbsent(Int present, const Loops& dense, const Values& running) const {
  linalg::GenericOp op = schedule_.op;
  Count absent(emitter_, emitter_.constant(1));
  for (const unsigned loop : loopsOf(schedule_.sources[*schedule_.driver].map))
    if (!llvm::is_contained(schedule_.groupLoops, loop))
      absent.update<arith::MulFOp, arith::MulIOp>(emitter_, operands_.size(loop));
  absent.update<arith::SubFOp, arith::SubIOp>(emitter_, present);
  for (const unsigned loop : dense)
    absent.update<arith::MulFOp, arith::MulIOp>(emitter_, operands_.size(loop));
  const Value any = arith::CmpFOp::create(emitter_, arith::CmpFPredicate::OGT, absent.rounded,
                                          createZero(emitter_, op.getLoc(), emitter_.getF64Type()));

  // The schedule has made sure that no other element, and no loop index, has a say.
  Values arguments;
  for (auto [argument, formal] : llvm::zip(schedule_.arguments, op.getBody()->getArguments())) {
    const bool isDense = argument.source && !schedule_.sources[*argument.source].isSparse;
    arguments.push_back(isDense ? createZero(emitter_, op.getLoc(), formal.getType())
                                : argument.uniform);
  }
  llvm::copy(identities(), arguments.begin() + op.getNumDpsInputs());
  Values terms = emitBody(emitter_, op, arguments, [&](unsigned) {
    return createZero(emitter_, op.getLoc(), emitter_.getIndexType());
  });
  for (auto [result, term] : llvm::enumerate(terms)) {
    if (!term)
      term = createZero(emitter_, op.getLoc(), elementOf(schedule_, result));
    else if (schedule_.combiners[result]->isSum())
      term = multiplyByCount(emitter_, term, absent);
  }
  return emitter_.branch(any, [&] { return combine(running, terms); }, [&] { return running; });
}

void Computation::finish(const Place& place, Values running) const {
  if (!schedule_.serial)
    running = combine(seeds(place), running);
  for (auto [result, value] : llvm::zip(accumulatingResults(), running))
    operands_.store(result, place, value);
}

Piece Computation::piece(Int number) const {
  const Int zero = emitter_.constant(0);
  const Int none = emitter_.constant(-1);
  if (!schedule_.driverGivesItems) {
    const Int pieces = operands_.word(kSpargoPieceCountWord);
    if (phase_ == Phase::Fold)
      return {zero, zero, pieces, none};
    const Int length = operands_.word(kSpargoPieceItemsWord);
    const Int begin = number * length;
    const Value slot = emitter_.select(equal(pieces, emitter_.constant(1)), none, number);
    return {zero, begin, min(begin + length, operands_.word(kSpargoItemsWord)), {&emitter_, slot}};
  }

  const unsigned driver = *schedule_.driver;
  const auto wholeGroup = [&]() -> Values {
    return {number, operands_.position(driver, number), operands_.position(driver, number + 1),
            none};
  };
  const auto fromTable = [&] {
    const Value table = operands_.pointer(kSpargoTableWord);
    return llvm::map_to_vector(llvm::seq<int>(kSpargoTableFields), [&](int field) -> Value {
      return operands_.loadIndex(driver, table, number * kSpargoTableFields + field);
    });
  };
  const Values fields =
      emitter_.branch(equal(operands_.word(kSpargoTableWord), zero), wholeGroup, fromTable);
  const auto field = [&](int which) { return emitter_.toInt(fields[which]); };
  return {field(kSpargoGroupField), field(kSpargoBeginField), field(kSpargoEndField),
          phase_ == Phase::Fold ? none : field(kSpargoSlotField)};
}

Place Computation::groupPlace(const Piece& piece) const {
  return operands_.locate({}, schedule_.groupLoops, piece.group);
}

Values Computation::start(const Place& point) const {
  return schedule_.serial ? seeds(point) : identities();
}

Loops Computation::denseItemLoops() const {
  return phase_ == Phase::Work && !schedule_.driverGivesItems ? schedule_.itemLoops : Loops();
}

Values Computation::step(const Place& point, Int pointNumber, Int item,
                         const Values& running) const {
  if (phase_ == Phase::Fold) {
    const Int index = item * operands_.word(kSpargoPointsWord) + pointNumber;
    return combine(running, loadPartials(index, Emitter::Load::Constant));
  }
  if (!schedule_.driverGivesItems)
    return evaluate(operands_.locate(point, schedule_.itemLoops, item), running);

  Place entry = point;
  entry.coordinates[operands_.entryLoop()] = item;
  if (schedule_.itemLoops.empty())
    return evaluate(entry, running);
  return emitter_.loop(emitter_.constant(0), operands_.word(kSpargoItemsWord), emitter_.constant(1),
                       running, [&](Int inner, const Values& current) {
                         return evaluate(operands_.locate(entry, schedule_.itemLoops, inner),
                                         current);
                       });
}

void Computation::complete(const Piece& piece, const Place& point, Int pointNumber,
                           const Values& running) const {
  const auto finishPoint = [&] {
    Values whole = running;
    if (schedule_.countsAbsent) {
      const Int present = operands_.position(*schedule_.driver, piece.group + 1) -
                          operands_.position(*schedule_.driver, piece.group);
      whole = countAbsent(present, schedule_.itemLoops, running);
    }
    finish(point, whole);
    return Values();
  };
  const auto keepPartial = [&] {
    storePartials(piece.slot * operands_.word(kSpargoPointsWord) + pointNumber, running);
    return Values();
  };
  if (schedule_.serial)
    finishPoint();
  else
    emitter_.branch(less(piece.slot, emitter_.constant(0)), finishPoint, keepPartial);
}

}  // namespace spargo::compiler
