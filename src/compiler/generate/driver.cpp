#include "compiler/generate/driver.h"

#include <bit>

#include "compiler/dialect/dialect.h"
#include "compiler/generate/joins.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

SourceSet only(unsigned source) { return SourceSet{1} << source; }

/// Whether the iterations at which all of these sources are absent can be accounted for from their
/// number.
bool canCountAbsent(const Schedule& schedule, SourceSet absent) {
  if (absent != sparseSources(schedule) || schedule.serial)
    return false;
  return llvm::all_of(
      llvm::zip(outcomesWithout(schedule, absent, Running::Present), schedule.combiners),
      [](const auto& pair) {
        const auto& [outcome, combiner] = pair;
        return outcome.presence.isNever() || outcome.isUnchanged ||
               (outcome.isUniform && (combiner->isIdempotent() || combiner->isSum()));
      });
}

void driveBy(Schedule& schedule, Value pattern, AffineMap map) {
  schedule.driver = schedule.sources.size();
  schedule.sources.push_back({pattern, map, /*isSparse=*/true, /*hasValues=*/false});
}

void driveByNewPattern(Schedule& schedule, const Cover& cover, AffineMap map) {
  schedule.newPattern = {cover, loopsOf(map)};
  driveBy(schedule, nullptr, map);
}

/// Counts along the loops of this map that the results lack.
void countAbsentOf(Schedule& schedule, AffineMap map) {
  const AffineMap kept = schedule.op.getIndexingMapsArray().back();
  schedule.countsAbsent = llvm::filter_to_vector(
      loopsOf(map), [&](unsigned loop) { return !kept.isFunctionOfDim(loop); });
}

void takeGivenDriver(Schedule& schedule, OpOperand& given) {
  const AffineMap map = schedule.op.getMatchingIndexingMap(&given);
  driveBy(schedule, given.get(), map);
  // The loops of the groups are as fixed for a result as the number of its group is.
  const auto groups = given.get().getDefiningOp<TermsOp>().getGroups();
  if (schedule.op->hasAttr(kCountsAbsentAttr))
    countAbsentOf(schedule, map.getMinorSubMap(map.getNumResults() -
                                               (groups ? 1 + groups.getType().getRank() : 0)));
}

void chooseOneDriver(Schedule& schedule) {
  const auto rankOf = [&](unsigned source) { return schedule.sources[source].map.getNumResults(); };
  for (const unsigned source : membersOf(sparseSources(schedule))) {
    if (!schedule.sources[source].map.isProjectedPermutation() ||
        (schedule.driver && rankOf(source) <= rankOf(*schedule.driver)))
      continue;
    const bool skippable = canSkipAbsent(schedule, only(source));
    if (skippable || canCountAbsent(schedule, only(source))) {
      schedule.driver = source;
      schedule.countsAbsent.reset();
      if (!skippable)
        countAbsentOf(schedule, schedule.sources[source].map);
    }
  }
}

/// Lets the union of several tensors over the same loops drive, as for the sum of (A - B)^2.
void chooseMergedDriver(Schedule& schedule) {
  for (SourceSet untried = sparseSources(schedule); untried != 0;) {
    const AffineMap map = schedule.sources[std::countr_zero(untried)].map;
    SourceSet alike = only(std::countr_zero(untried));
    for (const unsigned source : membersOf(untried))
      if (haveSameLoops(schedule.sources[source].map, map))
        alike |= only(source);
    untried &= ~alike;
    if (std::has_single_bit(alike))
      continue;
    if (canSkipAbsent(schedule, alike)) {
      for (const unsigned source : llvm::reverse(membersOf(alike)))
        if (canSkipAbsent(schedule, alike & ~only(source)))
          alike &= ~only(source);
    } else if (canCountAbsent(schedule, alike)) {
      countAbsentOf(schedule, map);
    } else {
      continue;
    }
    Cover either;
    for (const unsigned source : membersOf(alike))
      either = either | Cover::of(only(source));
    return driveByNewPattern(schedule, either, schedule.sources[std::countr_zero(alike)].map);
  }
}

/// Whether a body that is no plain reduction may ask if its running value is present yet.
bool asksAboutRunningValue(const Schedule& schedule, const Cover& cover) {
  linalg::GenericOp op = schedule.op;
  const std::optional<unsigned> out = schedule.arguments.back().source;
  return schedule.serial && !std::has_single_bit(sparseSources(schedule)) &&
         llvm::any_of(*op.getBody(), [](Operation& step) { return isSemiringOp(&step); }) &&
         !(out && cover == Cover::of(only(*out)));
}

}  // namespace

SmallVector<Outcome, 1> outcomesWithout(const Schedule& schedule, SourceSet absent,
                                        Running running) {
  linalg::GenericOp op = schedule.op;
  return findOutcomes(op, [&](OpOperand& operand) {
    const Argument& argument = schedule.arguments[operand.getOperandNumber()];
    if (running != Running::AsInOuts && op.isDpsInit(&operand))
      return running == Running::Absent ? Assumption::absent() : Assumption::present();
    if (!isSparse(operand.get().getType()))
      return Assumption::present(argument.uniform);
    return argument.source && (absent & only(*argument.source)) == 0
               ? Assumption::storedBy(*argument.source)
               : Assumption::absent();
  });
}

bool canSkipAbsent(const Schedule& schedule, SourceSet absent) {
  return llvm::all_of(outcomesWithout(schedule, absent, Running::Present),
                      [](const Outcome& outcome) { return outcome.isUnchanged; });
}

OpOperand* findGivenDriver(linalg::GenericOp op) {
  for (OpOperand* input : op.getDpsInputOperands())
    if (isSparse(input->get().getType()) && input->get().getDefiningOp<TermsOp>() &&
        !op.payloadUsesValueFromOperand(input) &&
        op.getMatchingIndexingMap(input).isProjectedPermutation())
      return input;
  return nullptr;
}

void chooseDriver(Schedule& schedule) {
  if (!llvm::all_of(llvm::seq<unsigned>(schedule.op->getNumResults()),
                    [&](unsigned result) { return schedule.accumulates(result); }))
    return;
  if (OpOperand* given = findGivenDriver(schedule.op))
    takeGivenDriver(schedule, *given);
  else
    chooseOneDriver(schedule);
  if (!schedule.driver && !schedule.serial)
    chooseMergedDriver(schedule);
  schedule.driverGivesItems = schedule.driver && schedule.reduces;
}

std::optional<std::string> choosePattern(Schedule& schedule) {
  linalg::GenericOp op = schedule.op;
  const AffineMap map = op.getIndexingMapsArray().back();
  const SmallVector<Outcome, 1> outcomes = outcomesWithout(schedule, 0, Running::AsInOuts);
  const Cover& possible = outcomes.front().presence.possible;
  const Cover cover = restrictedTo(possible, joinableSources(schedule));
  for (auto [result, outcome] : llvm::zip(op->getResults(), outcomes)) {
    if (op.getIndexingMapMatchingResult(result) != map || outcome.presence.possible != possible)
      return "its sparse results have different patterns";
    schedule.filters |= !outcome.presence.isExact() || cover != possible;
  }
  if (schedule.filters && op.getNumResults() > 1)
    return "it drops entries of several results";
  const std::optional<Combiner>& combiner = schedule.combiners.front();
  if ((schedule.filters && schedule.accumulates(0) &&
       !(combiner && (combiner->skipsAbsent() || combiner->isExtreme()))) ||
      asksAboutRunningValue(schedule, cover))
    return "which entries its result has depends on the order of the terms";

  if (cover.terms().size() == 1 && std::has_single_bit(cover.terms().front()))
    if (const unsigned source = std::countr_zero(cover.terms().front());
        haveSameLoops(schedule.sources[source].map, map))
      schedule.driver = source;
  if (!schedule.driver)
    driveByNewPattern(schedule, cover, map);
  return std::nullopt;
}

}  // namespace spargo::compiler
