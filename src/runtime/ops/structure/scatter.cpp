#include <array>

#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/folds.h"
#include "runtime/ops/structure/index_vectors.h"
#include "runtime/ops/structure/indexing.h"
#include "runtime/ops/structure/lookup.h"
#include "runtime/ops/structure/selection.h"
#include "runtime/ops/structure/value_map.h"

namespace spargo {

using namespace structure;

namespace {

/// Folds the parts into the values of `tensor`, which lie as `slabs` says.
void scatterValues(const IndexOps& ops, const BufferRef& parts, Tensor& tensor, Slabs slabs,
                   const Indices& places, bool areDistinct, Folding folding) {
  Context& context = ops.context();
  const Slabs given{slabs.outer, places.count, slabs.inner};
  if (given.elements() == 0)
    return;
  const DevicePtr in = parts->device(context, Access::Read);
  const IndexArray indices = ops.read(places);
  const step::Scatter step{
      {tensor.ownValues(context, Access::Update).device(context, Access::Update), tensor.type()},
      in,
      indices,
      places.count,
      slabs.middle,
      slabs.inner,
      folding};
  if (areDistinct)
    return ops.forEach(given.elements(), step);
  if (ops.kernels().scatterRepeats(context, given.elements(), step))
    return;
  const DistinctEntries distinct =
      sortAndMerge(ops, {places}, {slabs.middle}, Indices::iota(places.count));
  if (distinct.runs.count == places.count)
    return ops.forEach(given.elements(), step);
  scatterValues(ops, foldRuns(ops, tensor.type(), parts, given, distinct, folding), tensor, slabs,
                distinct.keys[0], true, folding);
}

/// The parts' entries, at the places that they go to.
Listing placed(const IndexOps& ops, Listing parts, std::size_t dimension,
               std::span<const Indices> indices) {
  const Indices along = parts.coordinates[dimension];
  auto next = parts.coordinates.erase(parts.coordinates.begin() + dimension);
  for (const Indices& vector : indices)
    next = parts.coordinates.insert(next, ops.gather(vector, along)) + 1;
  return parts;
}

/// Sparse parts take the place of all that the tensor stores where they go.
Tensor replaceParts(const IndexOps& ops, const Tensor& parts, const Tensor& tensor,
                    std::size_t dimension, std::span<const Indices> indices) {
  const auto sizes = tensor.shape().begin() + dimension;
  const DistinctEntries distinct =
      sortAndMerge(ops, {indices.begin(), indices.end()}, {sizes, sizes + indices.size()},
                   Indices::iota(indices[0].count));
  Selection kept(ops, tensor);
  std::vector<Indices> coordinates;
  coordinates.reserve(indices.size());
  for (std::size_t d = 0; d < indices.size(); ++d)
    coordinates.push_back(kept.along(dimension + d));
  const Indices hits = lookUp(ops, distinct.keys, coordinates);
  kept.keep(ops.select(hits.count, step::Outside{ops.read(hits), INT64_MAX}));

  // Of parts that go to one place, only the last counts.
  Selection added(ops, parts);
  if (distinct.runs.count < indices[0].count) {
    const Indices numbers = ops.stored(Indices::iota(indices[0].count), 8);
    const Indices lasts = Indices::over(foldRuns(ops, ElementType::I64, numbers.buffer,
                                                 {1, numbers.count, 1}, distinct, {Fold::Last}),
                                        8);
    const Indices winners = ops.sort(lasts, numbers.count, Indices::iota(lasts.count)).keys;
    added.keep(ops.selectFound(ops.match(winners, numbers.count, added.along(dimension))));
  }
  return joinListings(ops, std::array{kept.list(), placed(ops, added.list(), dimension, indices)},
                      tensor.type(), tensor.shape(), tensor.format());
}

/// The pattern grows if it lacks a place, and is otherwise kept with its plans.
Tensor scatterEntries(const IndexOps& ops, const Listing& added, Tensor table, Folding folding) {
  Context& context = ops.context();
  const Format format = table.format();
  table = searchable(context, table);
  Indices places = lookUp(ops, *table.pattern(), added.coordinates);
  if (ops.findOutside(places, INT64_MAX)) {
    const Listing zeros{added.coordinates, zeroBuffer(context, table.type(), added.count),
                        added.count};
    table = joinListings(ops, std::array{zeros, listEntries(ops, table)}, table.type(),
                         table.shape(), table.format(), {Fold::Last});
    places = lookUp(ops, *table.pattern(), added.coordinates);
  }
  scatterValues(ops, added.values, table, {1, table.valueCount(), 1}, places, false, folding);
  return convert(context, table, format);
}

}  // namespace

Tensor scatter(Context& context, const Tensor& parts, Tensor tensor, const Indexing& indexing,
               Folding folding) {
  const IndexOps ops(context);
  const std::size_t first = indexing.dimension, count = indexing.vectors.size();
  const IndexVectors checked =
      checkIndices(ops, indexing.vectors, tensor.shape(), first, indexing.wraps);
  require(parts.shape() == indexing.gathered(tensor.shape()), "these indices take parts of shape ",
          describe(indexing.gathered(tensor.shape())), ", but got ", describe(parts));
  if (checked.count() == 0)
    return tensor;
  if (tensor.isSparse() && parts.isSparse() && folding.fold == Fold::Last)
    return replaceParts(ops, parts, tensor, first, checked.indices);
  if (tensor.isSparse())
    return scatterEntries(ops, placed(ops, listEntries(ops, parts), first, checked.indices),
                          std::move(tensor), folding);

  const auto sizes = tensor.shape().begin() + first;
  const Indices places = linearIndex(ops, checked.indices, {sizes, sizes + count}, checked.count());
  scatterValues(ops, convert(context, parts, Format::dense()).values(), tensor,
                Slabs::of(tensor.shape(), first, count), places, checked.ascend(), folding);
  return tensor;
}

}  // namespace spargo
