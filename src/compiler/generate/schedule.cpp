#include "compiler/generate/schedule.h"

#include "compiler/dialect/dialect.h"
#include "compiler/generate/driver.h"
#include "compiler/generate/sources.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

using Refusal = std::optional<std::string>;

Loops without(Loops loops, ArrayRef<unsigned> dropped) {
  llvm::erase_if(loops, [&](unsigned loop) { return llvm::is_contained(dropped, loop); });
  return loops;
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
    if (schedule.reduces && !haveSameLoops(map, resultMap(op, 0)))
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

SourceSet sparseSources(const Schedule& schedule) {
  SourceSet set = 0;
  for (auto [number, source] : llvm::enumerate(schedule.sources))
    set |= SourceSet{source.isSparse} << number;
  return set;
}

bool haveSameLoops(AffineMap left, AffineMap right) {
  return left.isProjectedPermutation() &&
         std::ranges::is_permutation(left.getResults(), right.getResults());
}

bool isMerge(const Schedule& schedule) {
  const Cover& cover = schedule.newPattern->cover;
  const auto isAligned = [&](unsigned source) {
    return haveSameLoops(schedule.sources[source].map, schedule.sources[*schedule.driver].map);
  };
  return !cover.isNowhere() && !cover.isEverywhere() &&
         llvm::all_of(cover.terms(),
                      [&](SourceSet term) { return llvm::all_of(membersOf(term), isAligned); });
}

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
