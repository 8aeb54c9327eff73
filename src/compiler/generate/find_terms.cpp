#include "compiler/dialect/dialect.h"
#include "compiler/generate/driver.h"
#include "compiler/generate/joins.h"
#include "compiler/generate/terms.h"
#include "spargo/abi_kernels.h"

using namespace mlir;

namespace spargo::compiler {
namespace {

using LoopSet = llvm::SmallBitVector;

LoopSet loopsIn(ArrayRef<AffineExpr> indices, unsigned loopCount) {
  LoopSet loops(loopCount);
  for (const unsigned loop : llvm::seq(loopCount))
    loops[loop] = llvm::any_of(indices, [&](AffineExpr one) { return one.isFunctionOfDim(loop); });
  return loops;
}

LoopSet loopsIn(AffineMap map) { return loopsIn(map.getResults(), map.getNumDims()); }

LoopSet loopsIn(const Schedule& schedule, SourceSet sources) {
  LoopSet loops(linalg::GenericOp(schedule.op).getNumLoops());
  for (const unsigned source : membersOf(sources))
    loops |= loopsIn(schedule.sources[source].map);
  return loops;
}

/// Those of the sources whose loops all follow from the sources' coordinates.
SourceSet solvable(const Schedule& schedule, SourceSet sources) {
  LoopSet open(linalg::GenericOp(schedule.op).getNumLoops(), true);
  for (LoopSet before; before != open;) {
    before = open;
    for (const unsigned source : membersOf(sources))
      for (const AffineExpr index : schedule.sources[source].map.getResults())
        if (const LoopSet own = loopsIn(index, open.size()) & open; own.count() == 1)
          open.reset(own);
  }
  for (const unsigned source : membersOf(sources))
    if (loopsIn(schedule.sources[source].map).anyCommon(open))
      sources &= ~(SourceSet{1} << source);
  return sources;
}

/// The iterations outside the cover change nothing, or all the same.
Terms findCover(const Schedule& schedule) {
  Terms terms;
  if (llvm::all_of(schedule.combiners, [](const std::optional<Combiner>& combiner) {
        return combiner && (combiner->skipsAbsent() || combiner->isExtreme());
      })) {
    for (const Outcome& outcome : outcomesWithout(schedule, 0, Running::Absent))
      terms.cover = terms.cover | outcome.presence.possible;
    terms.countsAbsent = llvm::any_of(
        schedule.combiners, [](const auto& combiner) { return !combiner->skipsAbsent(); });
    return terms;
  }
  SourceSet needed = 0;
  for (const unsigned source : membersOf(sparseSources(schedule)))
    if (canSkipAbsent(schedule, SourceSet{1} << source))
      needed |= SourceSet{1} << source;
  terms.cover = Cover::of(needed);
  return terms;
}

}  // namespace

std::optional<Terms> findTerms(const Schedule& schedule) {
  linalg::GenericOp op = schedule.op;
  if (llvm::any_of(llvm::seq(op.getNumResults()),
                   [&](unsigned result) { return !schedule.accumulates(result); }) ||
      findGivenDriver(op) ||
      op->getNumOperands() + schedule.gathered.size() + 1 >= kSpargoMaxKernelTensors)
    return std::nullopt;
  Terms terms = findCover(schedule);
  terms.cover = restrictedTo(terms.cover, joinableSources(schedule));
  const bool isDense = !isSparse(op.getType(0));
  if (isDense) {
    // A dense result pays for its own loops, so a window over it is no reason to list terms.
    Cover solved;
    for (const SourceSet term : terms.cover.terms())
      solved = solved | Cover::of(solvable(schedule, term));
    terms.cover = solved;
  }
  if (terms.cover.isNowhere())
    return std::nullopt;

  // A loop that some term lacks stays a dense loop of the kernel.
  LoopSet listed(op.getNumLoops(), true);
  for (const SourceSet term : terms.cover.terms())
    listed &= loopsIn(schedule, term);
  const LoopSet driven =
      schedule.driver ? loopsIn(schedule.sources[*schedule.driver].map) : LoopSet(listed.size());
  if (!isDense)
    listed |= driven;
  if (driven.test(listed) || listed == driven || listed.count() >= kSpargoMaxRank)
    return std::nullopt;

  for (const unsigned loop : loopsOf(op.getIndexingMapMatchingResult(op->getResult(0))))
    if (listed[loop]) {
      terms.loops.push_back(loop);
      listed.reset(loop);
    }
  llvm::append_range(terms.loops, listed.set_bits());
  return terms;
}

}  // namespace spargo::compiler
