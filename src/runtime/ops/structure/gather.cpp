#include "runtime/ops/structure/assemble.h"
#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/forms.h"
#include "runtime/ops/structure/groups.h"
#include "runtime/ops/structure/index_vectors.h"
#include "runtime/ops/structure/indexing.h"
#include "runtime/ops/structure/lookup.h"
#include "runtime/ops/structure/selection.h"
#include "runtime/ops/structure/slices.h"
#include "runtime/ops/structure/windows.h"

namespace spargo {

using namespace structure;

namespace {

Tensor gatherElements(const IndexOps& ops, const Tensor& dense, Slabs slabs, const Indices& chosen,
                      const Shape& shape) {
  Context& context = ops.context();
  Tensor result(dense.type(), shape);
  ops.forEach(result.valueCount(),
              step::Take{result.values()->device(context, Access::Overwrite),
                         dense.values()->device(context, Access::Read),
                         static_cast<std::int32_t>(sizeOf(dense.type())), ops.read(chosen),
                         chosen.count, slabs.middle, slabs.inner});
  return result;
}

Tensor gatherPoints(const IndexOps& ops, const Tensor& tensor, std::span<const Indices> points,
                    const Format& format) {
  const Tensor table = searchable(ops.context(), tensor);
  const Indices places = lookUp(ops, *table.pattern(), points);
  if (format.isDense())
    return {table.type(), {places.count}, takeValues(ops, table.type(), table.values(), places)};
  const Indices found = ops.selectFound(places);
  return arrange(ops, {{found}, ops.gather(places, found)}, false, table.type(), table.values(),
                 {places.count}, format);
}

/// Each entry looks its coordinate up among the indices, and is kept once for each match.
Tensor gatherEntries(const IndexOps& ops, const Tensor& tensor, std::size_t dimension,
                     const Indices& chosen, const Format& format) {
  const std::int64_t size = tensor.size(dimension);
  const DistinctEntries distinct = sortAndMerge(ops, {chosen}, {size}, Indices::iota(chosen.count));
  Selection selection(ops, tensor);
  selection.narrow(dimension, chosen.count,
                   ops.match(distinct.keys[0], size, selection.along(dimension)), true);
  Indices matches = selection.along(dimension);
  if (!distinct.runs.isIota() || distinct.runs.count < chosen.count) {
    const Indices ends = ops.compress(ops.expand(distinct.runs, chosen.count), distinct.runs.count);
    const Indices firsts = Indices::create(matches.count, ends.bytes),
                  lengths = Indices::create(matches.count, ends.bytes);
    ops.forEach(matches.count, step::Spans{ops.write(lengths), ops.write(firsts), ops.read(ends),
                                           ops.read(matches)});
    const Indices offsets = ops.offsets(lengths);
    const Indices copies = Indices::iota(ops.at(offsets, matches.count));
    const Indices owners = ops.expand(offsets, copies.count);
    selection.keep(owners);
    matches = ops.add({copies}, {ops.gather(ops.add({firsts}, {offsets, -1}, INT64_MAX), owners)},
                      chosen.count);
  }
  selection.renumber(dimension, chosen.count, ops.gather(distinct.sources, matches),
                     distinct.sources.isIota());
  return selection.build(format);
}

}  // namespace

Shape Indexing::gathered(const Shape& shape) const {
  Shape result = shape;
  result[dimension] = vectors[0].valueCount();
  result.erase(result.begin() + dimension + 1, result.begin() + dimension + vectors.size());
  return result;
}

Tensor gather(Context& context, const Tensor& tensor, const Indexing& indexing,
              const Format& format) {
  const IndexOps ops(context);
  const std::size_t first = indexing.dimension, count = indexing.vectors.size();
  const IndexVectors checked =
      checkIndices(ops, indexing.vectors, tensor.shape(), first, indexing.wraps);
  Shape shape = indexing.gathered(tensor.shape());
  if (checked.count() == 0)
    return zeros(context, tensor.type(), shape, format);
  if (tensor.isSparse() && count == tensor.rank())
    return gatherPoints(ops, tensor, checked.indices, format);

  const Shape sizes(tensor.shape().begin() + first, tensor.shape().begin() + first + count);
  const Indices chosen = linearIndex(ops, checked.indices, sizes, checked.count());
  if (!tensor.isSparse())
    return convert(
        context,
        gatherElements(ops, tensor, Slabs::of(tensor.shape(), first, count), chosen, shape),
        format);
  if (isGrouped(tensor.format()) && Groups::of(*tensor.pattern()).major == first)
    return takeGroups(ops, tensor, chosen, 0, tensor.size(1 - first), format);
  if (count == 1)
    return gatherEntries(ops, tensor, first, chosen, format);
  shape[first] = elementCount(sizes);
  return gatherEntries(ops, reshape(context, tensor, shape, Format::coo(shape.size(), 8)), first,
                       chosen, format);
}

}  // namespace spargo
