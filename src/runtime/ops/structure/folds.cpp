#include "runtime/ops/structure/folds.h"

#include <vector>

#include "runtime/ops/structure/value_map.h"

namespace spargo::structure {
namespace {

using step::FoldRuns;

bool isHalfWidth(ElementType type) { return type == ElementType::F16 || type == ElementType::BF16; }

/// Partial results would lose too much in half width.
template <typename Work>
BufferRef inFullWidth(const IndexOps& ops, ElementType type, const BufferRef& values, Work work) {
  const BufferRef wide = work(castBuffer(ops, values, type, ElementType::F32, false));
  return castBuffer(ops, wide, ElementType::F32, type, false);
}

/// Fills in all of the step but its runs.
BufferRef run(const IndexOps& ops, FoldRuns fold, ElementType type, const BufferRef& values,
              Slabs slabs, const Indices& order) {
  const std::int64_t count = Slabs{slabs.outer, fold.runs, slabs.inner}.elements();
  BufferRef result = Buffer::create(arrayBytes(count, sizeOf(type)));
  fold.out = {result->device(ops.context(), Access::Overwrite), type};
  fold.in = values->device(ops.context(), Access::Read);
  fold.order = ops.read(order);
  fold.total = order.count;
  fold.size = slabs.middle;
  fold.inner = slabs.inner;
  ops.forEach(count, fold);
  return result;
}

BufferRef foldChunks(const IndexOps& ops, ElementType type, const BufferRef& values, Slabs slabs,
                     const Indices& order, Folding folding) {
  return run(ops, {.runs = ceilDiv(order.count, FoldRuns::kChunk), .folding = folding}, type,
             values, slabs, order);
}

}  // namespace

BufferRef foldRuns(const IndexOps& ops, ElementType type, const BufferRef& values, Slabs slabs,
                   const DistinctEntries& entries, Folding folding) {
  const bool needsTiers = entries.hasLongRuns && folding.fold != Fold::Last;
  if (needsTiers && isHalfWidth(type))
    return inFullWidth(ops, type, values, [&](const BufferRef& wide) {
      return foldRuns(ops, ElementType::F32, wide, slabs, entries, folding);
    });
  const Indices starts = entries.runs.isIota() ? ops.stored(entries.runs, 8) : entries.runs;
  FoldRuns fold{.starts = ops.read(starts), .runs = starts.count, .folding = folding};

  std::vector<BufferRef> tiers{values};
  Slabs below = slabs;
  Indices order = entries.sources;
  while (needsTiers && order.count > FoldRuns::kChunk && fold.tierCount < FoldRuns::kMostTiers) {
    tiers.push_back(foldChunks(ops, type, tiers.back(), below, order, folding));
    fold.tiers[fold.tierCount++] = tiers.back()->device(ops.context(), Access::Read);
    below.middle = ceilDiv(order.count, FoldRuns::kChunk);
    order = Indices::iota(below.middle);
  }
  return run(ops, fold, type, values, slabs, entries.sources);
}

BufferRef scan(const IndexOps& ops, ElementType type, const BufferRef& values, Slabs slabs,
               Folding folding) {
  if (slabs.elements() == 0)
    return values;
  Context& context = ops.context();
  // One thread takes a whole line if that is short, or if there are enough lines for all.
  constexpr std::int64_t kShortLine = 4 * FoldRuns::kChunk, kManyLines = 1 << 17;
  const bool takesLines = context.device().sharesHostMemory() || slabs.middle <= kShortLine ||
                          slabs.inner >= kManyLines;
  if (!takesLines && isHalfWidth(type))
    return inFullWidth(ops, type, values, [&](const BufferRef& wide) {
      return scan(ops, ElementType::F32, wide, slabs, folding);
    });

  const std::int64_t chunk = takesLines ? slabs.middle : FoldRuns::kChunk;
  const Slabs chunks{slabs.outer, ceilDiv(slabs.middle, chunk), slabs.inner};
  const BufferRef carries =
      takesLines ? Buffer::create(0)
                 : scan(ops, type,
                        foldChunks(ops, type, values, slabs, Indices::iota(slabs.middle), folding),
                        chunks, folding);
  BufferRef result = Buffer::create(values->bytes());
  ops.forEach(chunks.elements(),
              step::ScanChunks{{result->device(context, Access::Overwrite), type},
                               values->device(context, Access::Read),
                               carries->device(context, Access::Read),
                               chunk,
                               slabs.middle,
                               slabs.inner,
                               folding});
  return result;
}

}  // namespace spargo::structure
