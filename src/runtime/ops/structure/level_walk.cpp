#include "runtime/ops/structure/level_walk.h"

namespace spargo::structure {

LevelWalk::LevelWalk(const IndexOps& ops, const Shape& shape, const Format& format)
    : ops_(ops), shape_(shape), format_(format), sizes_(format.levelSizes(shape)) {}

LevelWalk::Segments LevelWalk::segments(const Indices& positions) const {
  const Term first{places_, nextLevel().kind == LevelKind::LooseCompressed ? 2 : 1};
  return {ops_.gather(positions, ops_.add(first, 0, positions.count)),
          ops_.gather(positions, ops_.add(first, 1, positions.count))};
}

void LevelWalk::descend(const Indices& positions, std::int64_t coordinateCount) {
  const Level& level = nextLevel();
  switch (level.kind) {
  case LevelKind::Dense: return descendEvenly(nextSize());
  case LevelKind::Structured: return descendEvenly(level.stored);
  case LevelKind::Singleton: return descendEvenly(1);
  case LevelKind::LooseCompressed: return descendBySegments(segments(positions));
  case LevelKind::Compressed:
    if (!places_.isIota())
      return descendBySegments(segments(positions));
    parents_ = ops_.expand(positions, coordinateCount);
    places_ = Indices::iota(coordinateCount);
  }
}

void LevelWalk::descendEvenly(std::int64_t children) {
  const Indices nodes = Indices::iota(elementCount({places_.count, children}));
  parents_ = ops_.digit(nodes, children, 0);
  if (places_.isIota())
    places_ = nodes;
  else
    places_ = ops_.add({ops_.gather(places_, parents_), children}, {ops_.digit(nodes, 1, children)},
                       indexLimit(8));
}

void LevelWalk::descendBySegments(const Segments& segments) {
  const std::int64_t any = indexLimit(8);
  const Indices offsets = ops_.offsets(ops_.add({segments.ends}, {segments.starts, -1}, any));
  const Indices nodes = Indices::iota(ops_.at(offsets, places_.count));
  parents_ = ops_.expand(offsets, nodes.count);
  const Indices shifts = ops_.gather(ops_.add({segments.starts}, {offsets, -1}, any), parents_);
  places_ = ops_.findOutside(shifts, 0) ? ops_.add({nodes}, {shifts}, any) : nodes;
}

void LevelWalk::readCoordinates(const Indices& coordinates) {
  Indices own = nextLevel().kind == LevelKind::Dense
                    ? ops_.digit(Indices::iota(places_.count), 1, nextSize())
                    : ops_.gather(coordinates, places_);
  for (Indices& above : coordinates_)
    above = ops_.gather(above, parents_);
  coordinates_.push_back(std::move(own));
}

Entries LevelWalk::entries() const {
  Entries entries{std::vector<Indices>(shape_.size()), places_};
  for (std::size_t l = 0; l < coordinates_.size(); ++l) {
    if (format_.levels[l].part != LevelPart::InBlock)
      entries.coordinates[format_.levels[l].dimension] = coordinates_[l];
  }
  for (std::size_t l = 0; l < coordinates_.size(); ++l) {
    const Level& level = format_.levels[l];
    Indices& whole = entries.coordinates[level.dimension];
    if (level.part == LevelPart::InBlock)
      whole = ops_.add({whole, level.blockSize}, {coordinates_[l]}, shape_[level.dimension]);
  }
  return entries;
}

Entries entriesOf(const IndexOps& ops, const Pattern& pattern) {
  const Format& format = pattern.format();
  LevelWalk walk(ops, pattern.shape(), format);
  for (const LevelStorage& level : pattern.levels()) {
    const Indices coordinates = Indices::over(level.coordinates, format.coordinateBytes);
    walk.descend(Indices::over(level.positions, format.positionBytes), coordinates.count);
    walk.readCoordinates(coordinates);
  }
  return walk.entries();
}

}  // namespace spargo::structure
