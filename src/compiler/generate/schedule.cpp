#include "compiler/generate/schedule.h"

#include <bit>

#include "compiler/dialect/dialect.h"
#include "compiler/generate/presence.h"
#include "compiler/generate/sources.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

using Refusal = std::optional<std::string>;

constexpr const char* kNewPattern = "it builds a new sparse pattern";

Loops without(Loops loops, ArrayRef<unsigned> dropped) {
  llvm::erase_if(loops, [&](unsigned loop) { return llvm::is_contained(dropped, loop); });
  return loops;
}

bool sameLoops(const Loops& left, const Loops& right) {
  return left.size() == right.size() && without(left, right).empty();
}

AffineMap resultMap(linalg::GenericOp op, unsigned result) {
  return op.getIndexingMapMatchingResult(op->getResult(result));
}

/// The dense source with the most dimensions, whose order in memory matters most.
const Source* largestDenseSource(const Schedule& schedule) {
  const Source* largest = nullptr;
  for (const Source& source : schedule.sources)
    if (!source.isSparse &&
        source.map.getNumResults() > (largest ? largest->map.getNumResults() : 0))
      largest = &source;
  return largest;
}

/// All loops, those of `map` last and in its order.
Loops loopsEndingWith(linalg::GenericOp op, AffineMap map) {
  const Loops inner = map && map.isProjectedPermutation() ? loopsOf(map) : Loops();
  Loops loops = without(llvm::to_vector(llvm::seq(op.getNumLoops())), inner);
  llvm::append_range(loops, inner);
  return loops;
}

/// Decides between a map and a reduction, and finds the combiners.
Refusal classifyResults(Schedule& schedule) {
  linalg::GenericOp op = schedule.op;
  const unsigned count = op.getNumResults();
  for (unsigned result = 0; result < count; ++result) {
    const AffineMap map = resultMap(op, result);
    if (!map.isProjectedPermutation())
      return "a result is indexed by more than plain loop indices";
    schedule.reduces |= map.getNumResults() > 0 && map.getNumResults() < op.getNumLoops();
    if (isSparse(op.getResult(result).getType()) != isSparse(op.getResult(0).getType()))
      return "it has both sparse and dense results";
  }
  for (unsigned result = 0; result < count; ++result) {
    const AffineMap map = resultMap(op, result);
    if (schedule.reduces && !sameLoops(loopsOf(map), loopsOf(resultMap(op, 0))))
      return "its results are reduced over different loops";
    const bool reduced = map.getNumResults() < op.getNumLoops();
    schedule.combiners.push_back(reduced ? Combiner::find(op, result) : std::nullopt);
    if (reduced && !schedule.combiners.back()) {
      if (!schedule.reduces)
        return "it reduces to one value by an operation that is not known to be associative";
      schedule.serial = true;
    }
  }
  if (schedule.serial)
    schedule.combiners.assign(count, std::nullopt);
  return std::nullopt;
}

/// For sparse results: finds the pattern in which they have entries, and lets it drive.
Refusal choosePattern(Schedule& schedule) {
  linalg::GenericOp op = schedule.op;
  const AffineMap map = resultMap(op, 0);
  for (unsigned result = 1; result < op.getNumResults(); ++result)
    if (resultMap(op, result) != map)
      return kNewPattern;

  // The smallest sets of sources that give an entry, if every larger set gives one too.
  SmallVector<SourceSet> smallest;
  for (const SourceSet present : subsetsOf(sparseSources(schedule))) {
    const SmallVector<Outcome> outcomes = outcomesWith(schedule, present);
    const auto absent = static_cast<std::size_t>(llvm::count(outcomes, Outcome::Absent));
    const bool implied =
        llvm::any_of(smallest, [&](SourceSet set) { return (set & ~present) == 0; });
    if (absent > 0 && (implied || absent < outcomes.size()))
      return kNewPattern;
    if (absent == 0 && !implied)
      smallest.push_back(present);
  }
  if (smallest.empty() || smallest.front() == 0)
    return kNewPattern;

  for (const SourceSet set : smallest) {
    auto& term = schedule.mergedFrom.emplace_back();
    for (auto [number, source] : llvm::enumerate(schedule.sources)) {
      if ((set >> number & 1) == 0)
        continue;
      if (!source.map.isProjectedPermutation() || !sameLoops(loopsOf(source.map), loopsOf(map)))
        return kNewPattern;
      term.push_back(number);
    }
  }
  if (smallest.size() == 1 && std::has_single_bit(smallest.front())) {
    schedule.driver = schedule.mergedFrom.pop_back_val().front();
  } else if (map.getNumResults() == 2) {
    schedule.driver = schedule.sources.size();
    schedule.sources.push_back({nullptr, map, true});
  } else {
    return kNewPattern;
  }
  // A body that looks at its running value would have to know whether that is present yet.
  const bool looksUp = !std::has_single_bit(sparseSources(schedule));
  return schedule.serial && looksUp ? Refusal(kNewPattern) : std::nullopt;
}

/// Whether the iterations at which all of these sources are absent change nothing.
bool canSkipAbsent(const Schedule& schedule, SourceSet absent) {
  return llvm::all_of(subsetsOf(sparseSources(schedule) & ~absent), [&](SourceSet present) {
    return llvm::all_of(outcomesWith(schedule, present),
                        [](Outcome outcome) { return outcome == Outcome::Unchanged; });
  });
}

/// Whether they can be accounted for from their number.
bool canCountAbsent(const Schedule& schedule, SourceSet absent) {
  if (absent != sparseSources(schedule) || schedule.serial)
    return false;
  return llvm::all_of(
      llvm::zip(outcomesWith(schedule, 0), schedule.combiners), [](const auto& pair) {
        const auto& [outcome, combiner] = pair;
        return outcome == Outcome::Absent || outcome == Outcome::Unchanged ||
               (outcome == Outcome::Uniform && (combiner->isIdempotent() || combiner->isSum()));
      });
}

void chooseOneDriver(Schedule& schedule) {
  const auto rankOf = [&](unsigned source) { return schedule.sources[source].map.getNumResults(); };
  for (auto [number, source] : llvm::enumerate(schedule.sources)) {
    if (!source.isSparse || !source.map.isProjectedPermutation())
      continue;
    const SourceSet own = SourceSet{1} << number;
    const bool skippable = canSkipAbsent(schedule, own);
    if (!skippable && !canCountAbsent(schedule, own))
      continue;
    if (!schedule.driver || rankOf(number) > rankOf(*schedule.driver)) {
      schedule.driver = number;
      schedule.countsAbsent = !skippable;
    }
  }
}

/// Lets the union of several matrices over the same loops drive, as for the sum of (A - B)^2.
void chooseMergedDriver(Schedule& schedule) {
  for (const SourceSet set : subsetsOf(sparseSources(schedule))) {
    const auto members =
        llvm::filter_to_vector(llvm::seq<unsigned>(schedule.sources.size()),
                               [&](unsigned source) { return (set >> source & 1) != 0; });
    if (members.size() < 2)
      continue;
    const AffineMap first = schedule.sources[members.front()].map;
    const bool alike = llvm::all_of(members, [&](unsigned source) {
      const AffineMap map = schedule.sources[source].map;
      return map.getNumResults() == 2 && map.isProjectedPermutation() &&
             sameLoops(loopsOf(map), loopsOf(first));
    });
    if (!alike)
      continue;
    const bool skippable = canSkipAbsent(schedule, set);
    if (!skippable && !canCountAbsent(schedule, set))
      continue;
    for (const unsigned source : members)
      schedule.mergedFrom.push_back({source});
    schedule.countsAbsent = !skippable;
    schedule.driver = schedule.sources.size();
    schedule.sources.push_back({nullptr, first, true});
    return;
  }
}

/// For dense results: finds a pattern at whose absent entries there is nothing to do. Without one,
/// every iteration runs and looks its sparse sources up.
void chooseDriver(Schedule& schedule) {
  if (!llvm::all_of(llvm::seq<unsigned>(schedule.op->getNumResults()),
                    [&](unsigned result) { return schedule.accumulates(result); }))
    return;
  chooseOneDriver(schedule);
  if (!schedule.driver && !schedule.serial)
    chooseMergedDriver(schedule);
  schedule.driverGivesItems = schedule.driver && schedule.reduces;
}

void orderLoops(Schedule& schedule) {
  linalg::GenericOp op = schedule.op;
  const Loops driven = schedule.driver ? loopsOf(schedule.sources[*schedule.driver].map) : Loops();
  const Source* largest = largestDenseSource(schedule);
  const Loops bySource =
      loopsEndingWith(op, largest && !schedule.serial ? largest->map : AffineMap());
  if (!schedule.reduces) {
    const bool stores = resultMap(op, 0).getNumResults() > 0;
    schedule.pointLoops = without(stores ? loopsOf(resultMap(op, 0)) : bySource, driven);
    return;
  }
  const Loops kept = loopsOf(resultMap(op, 0));
  schedule.pointLoops = without(kept, driven);
  schedule.itemLoops = without(without(bySource, kept), driven);
  if (schedule.driverGivesItems) {
    schedule.groupLoops = without(kept, schedule.pointLoops);
    schedule.itemsAdjoin = schedule.pointLoops.empty();
  } else {
    schedule.itemsAdjoin =
        !largest || schedule.pointLoops.empty() ||
        !largest->map.getResults().back().isFunctionOfDim(schedule.pointLoops.back());
  }
}

}  // namespace

Loops loopsOf(AffineMap map) {
  return llvm::map_to_vector(llvm::seq(map.getNumResults()),
                             [&](unsigned result) { return map.getDimPosition(result); });
}

std::variant<Schedule, std::string> findSchedule(linalg::GenericOp op) {
  Schedule schedule{.op = op};
  if (Refusal refusal = collectSources(schedule))
    return *refusal;
  if (Refusal refusal = classifyResults(schedule))
    return *refusal;
  if (!isSparse(op.getResult(0).getType()))
    chooseDriver(schedule);
  else if (Refusal refusal = choosePattern(schedule))
    return *refusal;
  orderLoops(schedule);
  return schedule;
}

}  // namespace spargo::compiler
