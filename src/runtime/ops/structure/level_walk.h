// From a pattern's arrays to the coordinates of its entries, one level at a time.
#pragma once

#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/ops/structure/entries.h"

namespace spargo::structure {

/// Stands on all the nodes of one level, in storage order. It starts on the root.
class LevelWalk {
public:
  /// The shape and the format must outlive the walk.
  LevelWalk(const IndexOps& ops, const Shape& shape, const Format& format);

  /// Where the nodes are in their level's arrays: 0, 1, 2, ... unless a loose level left gaps.
  const Indices& places() const { return places_; }
  /// The nodes' coordinates at each level so far.
  const std::vector<Indices>& coordinates() const { return coordinates_; }
  /// For each node, which node of the level above it hangs on.
  const Indices& parents() const { return parents_; }
  std::int64_t nextSize() const { return sizes_[coordinates_.size()]; }

  struct Segments {
    Indices starts, ends;
  };
  /// Where the nodes' children are, if the next level has these positions.
  Segments segments(const Indices& positions) const;

  /// Steps onto the next level's nodes without looking at their coordinates. Where that level is
  /// compressed and no gaps came before it, `coordinateCount` must be exact.
  void descend(const Indices& positions, std::int64_t coordinateCount);
  /// Completes the step.
  void readCoordinates(const Indices& coordinates);

  /// After the last level.
  Entries entries() const;

private:
  const Level& nextLevel() const { return format_.levels[coordinates_.size()]; }
  void descendEvenly(std::int64_t children);
  void descendBySegments(const Segments& segments);

  const IndexOps& ops_;
  const Shape& shape_;
  const Format& format_;
  Shape sizes_;
  Indices places_ = Indices::iota(1);
  Indices parents_;
  std::vector<Indices> coordinates_;
};

/// The stored entries in storage order.
Entries entriesOf(const IndexOps& ops, const Pattern& pattern);

}  // namespace spargo::structure
