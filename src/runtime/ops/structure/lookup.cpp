#include "runtime/ops/structure/lookup.h"

#include <vector>

#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/groups.h"

namespace spargo::structure {
namespace {

Indices locate(const IndexOps& ops, step::Locate search, std::span<const Indices> keys,
               std::span<const Indices> points) {
  requireFewLevels(keys.size());
  Indices places = Indices::create(points[0].count, ops.widthFor(keys[0].count));
  search.out = ops.write(places);
  search.total = keys[0].count;
  for (; search.keyCount < std::ssize(keys); ++search.keyCount) {
    search.keys[search.keyCount] = ops.read(keys[search.keyCount]);
    search.wanted[search.keyCount] = ops.read(points[search.keyCount]);
  }
  ops.forEach(places.count, search);
  return places;
}

}  // namespace

Tensor searchable(Context& context, const Tensor& tensor) {
  const Format coo = Format::coo(tensor.rank(), 8);
  return isGrouped(tensor.format()) || tensor.format().levels == coo.levels
             ? tensor
             : convert(context, tensor, coo);
}

Indices lookUp(const IndexOps& ops, const Pattern& pattern, std::span<const Indices> points) {
  if (isGrouped(pattern.format())) {
    const Groups groups = Groups::of(pattern);
    return locate(ops,
                  {.positions = ops.read(groups.starts), .groups = ops.read(points[groups.major])},
                  {&groups.coordinates, 1}, points.subspan(groups.minor(), 1));
  }
  std::vector<Indices> keys;
  for (const LevelStorage& level : pattern.levels())
    keys.push_back(Indices::over(level.coordinates, pattern.format().coordinateBytes));
  return lookUp(ops, keys, points);
}

Indices lookUp(const IndexOps& ops, std::span<const Indices> keys,
               std::span<const Indices> points) {
  return locate(ops, {}, keys, points);
}

}  // namespace spargo::structure
