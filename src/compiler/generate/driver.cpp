#include "compiler/generate/driver.h"

#include <bit>

#include "compiler/analysis/absence.h"
#include "compiler/dialect/dialect.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

SourceSet only(unsigned source) { return SourceSet{1} << source; }

/// What an iteration yields where these sources are absent, whatever the others store.
SmallVector<Outcome, 1> outcomesWithout(const Schedule& schedule, SourceSet absent) {
  return findOutcomes(schedule.op, [&](OpOperand& operand) {
    const Argument& argument = schedule.arguments[operand.getOperandNumber()];
    if (!isSparse(operand.get().getType()))
      return Assumption::present(argument.uniform);
    return argument.source && (absent & only(*argument.source)) == 0
               ? Assumption::storedBy(*argument.source)
               : Assumption::absent();
  });
}

/// Whether the iterations at which all of these sources are absent change nothing.
bool canSkipAbsent(const Schedule& schedule, SourceSet absent) {
  return llvm::all_of(outcomesWithout(schedule, absent),
                      [](const Outcome& outcome) { return outcome.isUnchanged; });
}

/// Whether they can be accounted for from their number.
bool canCountAbsent(const Schedule& schedule, SourceSet absent) {
  if (absent != sparseSources(schedule) || schedule.serial)
    return false;
  return llvm::all_of(
      llvm::zip(outcomesWithout(schedule, absent), schedule.combiners), [](const auto& pair) {
        const auto& [outcome, combiner] = pair;
        return outcome.presence.isNever() || outcome.isUnchanged ||
               (outcome.isUniform && (combiner->isIdempotent() || combiner->isSum()));
      });
}

void driveByMerge(Schedule& schedule, ArrayRef<SourceSet> terms, AffineMap map) {
  for (const SourceSet term : terms)
    schedule.mergedFrom.push_back(membersOf(term));
  schedule.driver = schedule.sources.size();
  schedule.sources.push_back({nullptr, map, true});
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
      schedule.countsAbsent = !skippable;
    }
  }
}

/// Lets the union of several matrices over the same loops drive, as for the sum of (A - B)^2.
void chooseMergedDriver(Schedule& schedule) {
  for (SourceSet untried = sparseSources(schedule); untried != 0;) {
    const AffineMap map = schedule.sources[std::countr_zero(untried)].map;
    SourceSet alike = only(std::countr_zero(untried));
    for (const unsigned source : membersOf(untried))
      if (map.getNumResults() == 2 && haveSameLoops(schedule.sources[source].map, map))
        alike |= only(source);
    untried &= ~alike;
    if (std::has_single_bit(alike))
      continue;
    if (canSkipAbsent(schedule, alike)) {
      for (const unsigned source : llvm::reverse(membersOf(alike)))
        if (canSkipAbsent(schedule, alike & ~only(source)))
          alike &= ~only(source);
    } else if (canCountAbsent(schedule, alike)) {
      schedule.countsAbsent = true;
    } else {
      continue;
    }
    return driveByMerge(schedule, llvm::map_to_vector(membersOf(alike), only),
                        schedule.sources[std::countr_zero(alike)].map);
  }
}

}  // namespace

void chooseDriver(Schedule& schedule) {
  if (!llvm::all_of(llvm::seq<unsigned>(schedule.op->getNumResults()),
                    [&](unsigned result) { return schedule.accumulates(result); }))
    return;
  chooseOneDriver(schedule);
  if (!schedule.driver && !schedule.serial)
    chooseMergedDriver(schedule);
  schedule.driverGivesItems = schedule.driver && schedule.reduces;
}

bool choosePattern(Schedule& schedule) {
  linalg::GenericOp op = schedule.op;
  const AffineMap map = op.getIndexingMapsArray().back();
  const bool looksUp = !std::has_single_bit(sparseSources(schedule));
  const SmallVector<Outcome, 1> outcomes = outcomesWithout(schedule, 0);
  const Cover& cover = outcomes.front().presence.possible;
  if (cover.isNowhere() || cover.isEverywhere())
    return false;
  for (auto [result, outcome] : llvm::zip(op->getResults(), outcomes)) {
    if (op.getIndexingMapMatchingResult(result) != map || outcome.presence.possible != cover)
      return false;
    schedule.filters |= !outcome.presence.isExact();
  }
  // A lookup needs a position for each first coordinate, which a long vector has no room for.
  if (schedule.filters &&
      (op.getNumResults() > 1 || schedule.accumulates(0) || (looksUp && map.getNumResults() != 2)))
    return false;
  // A body that looks at its running value would have to know whether that is present yet.
  if (schedule.serial && looksUp)
    return false;
  for (const SourceSet term : cover.terms())
    for (const unsigned source : membersOf(term))
      if (!haveSameLoops(schedule.sources[source].map, map))
        return false;

  if (cover.terms().size() == 1 && std::has_single_bit(cover.terms().front()))
    schedule.driver = std::countr_zero(cover.terms().front());
  else if (map.getNumResults() == 2)
    driveByMerge(schedule, cover.terms(), map);
  return schedule.driver.has_value();
}

}  // namespace spargo::compiler
