#include "compiler/generate/computation.h"

#include "compiler/analysis/reductions.h"
#include "compiler/builders.h"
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

Element Computation::read(Evaluator& evaluator, unsigned source, const Place& place) const {
  if (!schedule_.sources[source].isSparse || source == schedule_.driver)
    return operands_.layout.recipe.inputs[source].readsValues ? operands_.load(source, place)
                                                              : Value();
  const Int entry = operands_.lookUp(source, place);
  const Value stored = less(emitter_.constant(-1), entry);
  const Type type = getElementTypeOrSelf(schedule_.sources[source].tensor);
  const Values value = emitter_.branch(
      stored, [&] { return Values{operands_.loadEntry(source, entry)}; },
      [&] { return Values{createZero(emitter_, emitter_.getLoc(), type)}; });
  return evaluator.entryOf(source, value.front(), stored);
}

Evaluated Computation::evaluateBody(Evaluator& evaluator, Elements arguments,
                                    ArrayRef<Element> running) const {
  linalg::GenericOp op = schedule_.op;
  for (auto [result, element] : llvm::zip(running_.results(), running))
    arguments[op.getNumDpsInputs() + result] = Element(element.value, element.presence);
  const Elements yielded = evaluator.evaluate(*op.getBody(), arguments);
  Evaluated evaluated;
  for (auto [result, element] : llvm::enumerate(yielded))
    evaluated.results.push_back(
        evaluator.valueOf(element, elementOf(schedule_, result), emitter_.getLoc()));
  evaluated.running = running_.pack(
      llvm::map_to_vector<4>(running_.results(), [&](unsigned result) { return yielded[result]; }));
  return evaluated;
}

Evaluated Computation::evaluate(const Place& point, const Values& running) const {
  const Place place = operands_.withDriverCoordinates(point);
  const auto loopIndex = [&](unsigned loop) -> Value {
    return arith::IndexCastOp::create(emitter_, emitter_.getIndexType(), place.coordinates[loop]);
  };
  Evaluator evaluator(emitter_, loopIndex);
  Elements loaded, arguments;
  for (const unsigned source : llvm::seq<unsigned>(schedule_.sources.size()))
    loaded.push_back(read(evaluator, source, place));
  for (const Argument& argument : schedule_.arguments)
    arguments.push_back(argument.source ? loaded[*argument.source] : argument.uniform);
  return evaluateBody(evaluator, arguments, running_.unpack(running));
}

void Computation::storePoint(const Place& place, const Evaluated& point) const {
  for (auto [result, value] : llvm::enumerate(point.results))
    if (!schedule_.accumulates(result))
      operands_.store(result, place, value);
}

void Computation::storeTotals(const Values& running) const {
  if (!schedule_.countsAbsent)
    return finish({}, running);
  finish({}, countAbsent(operands_.size(operands_.entryLoop()), schedule_.pointLoops, running));
}

/// The value from which a result starts, once.
Value Computation::seed(unsigned result, const Place& place) const {
  linalg::GenericOp op = schedule_.op;
  const Argument& out = schedule_.arguments[op.getNumDpsInputs() + result];
  const auto ifAbsent = [&] {
    const sparse_tensor::ReduceOp custom = findCustomReduction(op, result);
    return Values{custom ? buildStart(emitter_, custom)
                         : createZero(emitter_, emitter_.getLoc(), elementOf(schedule_, result))};
  };
  if (!out.source)
    return out.uniform ? out.uniform : ifAbsent().front();
  if (!schedule_.sources[*out.source].isSparse || out.source == schedule_.driver)
    return operands_.load(*out.source, place);
  const Int entry = operands_.lookUp(*out.source, operands_.withDriverCoordinates(place));
  const auto ifStored = [&] { return Values{operands_.loadEntry(*out.source, entry)}; };
  return emitter_.branch(less(entry, emitter_.constant(0)), ifAbsent, ifStored).front();
}

Values Computation::seeds(const Place& place) const {
  return running_.pack(llvm::map_to_vector<4>(
      running_.results(), [&](unsigned result) { return Element(seed(result, place)); }));
}

/// Takes in the driver's absent entries, each of which stands for every iteration of `dense`.
Values Computation::countAbsent(Int present, const Loops& dense, const Values& running) const {
  linalg::GenericOp op = schedule_.op;
  Count absent(emitter_, emitter_.constant(1));
  for (const unsigned loop : *schedule_.countsAbsent)
    absent.update<arith::MulFOp, arith::MulIOp>(emitter_, operands_.size(loop));
  absent.update<arith::SubFOp, arith::SubIOp>(emitter_, present);
  for (const unsigned loop : dense)
    absent.update<arith::MulFOp, arith::MulIOp>(emitter_, operands_.size(loop));
  const Value any = arith::CmpFOp::create(emitter_, arith::CmpFPredicate::OGT, absent.rounded,
                                          createZero(emitter_, op.getLoc(), emitter_.getF64Type()));

  // The schedule has made sure that no other element, and no loop index, has a say.
  const auto anyNumber = [&](Type type) {
    return Element(createZero(emitter_, op.getLoc(), type), Presence::always());
  };
  const auto anyIndex = [&](unsigned) { return anyNumber(emitter_.getIndexType()).value; };
  Elements arguments;
  for (auto [argument, formal] : llvm::zip(schedule_.arguments, op.getBody()->getArguments())) {
    const bool isDense = argument.source && !schedule_.sources[*argument.source].isSparse;
    arguments.push_back(isDense ? anyNumber(formal.getType()) : argument.uniform);
  }
  Evaluator evaluator(emitter_, anyIndex);
  Values terms = evaluateBody(evaluator, arguments, running_.unpack(running_.identities())).running;
  for (auto [result, term] : llvm::zip(running_.results(), terms))
    if (schedule_.combiners[result]->isSum())
      term = multiplyByCount(emitter_, term, absent);
  return emitter_.branch(
      any, [&] { return running_.combine(running, terms); }, [&] { return running; });
}

void Computation::finish(const Place& place, Values running) const {
  if (!schedule_.serial)
    running = running_.combine(seeds(place), running);
  for (auto [result, value] : llvm::zip(running_.results(), running))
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
  return schedule_.serial ? seeds(point) : running_.identities();
}

Loops Computation::denseItemLoops() const {
  return phase_ == Phase::Work && !schedule_.driverGivesItems ? schedule_.itemLoops : Loops();
}

Values Computation::step(const Place& point, Int pointNumber, Int item,
                         const Values& running) const {
  if (phase_ == Phase::Fold) {
    const Int index = item * operands_.word(kSpargoPointsWord) + pointNumber;
    return running_.combine(running, running_.loadPartials(index, Emitter::Load::Constant));
  }
  if (!schedule_.driverGivesItems)
    return evaluate(operands_.locate(point, schedule_.itemLoops, item), running).running;

  Place entry = point;
  entry.coordinates[operands_.entryLoop()] = item;
  if (schedule_.itemLoops.empty())
    return evaluate(entry, running).running;
  return emitter_.loop(
      emitter_.constant(0), operands_.word(kSpargoItemsWord), emitter_.constant(1), running,
      [&](Int inner, const Values& current) {
        return evaluate(operands_.locate(entry, schedule_.itemLoops, inner), current).running;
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
    running_.storePartials(piece.slot * operands_.word(kSpargoPointsWord) + pointNumber, running);
    return Values();
  };
  if (schedule_.serial)
    finishPoint();
  else
    emitter_.branch(less(piece.slot, emitter_.constant(0)), finishPoint, keepPartial);
}

}  // namespace spargo::compiler
