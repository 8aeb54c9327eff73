#include "runtime/ops/structure/checked_arrays.h"

#include <algorithm>
#include <string>

#include "runtime/ops/structure/level_build.h"
#include "runtime/ops/structure/level_walk.h"

namespace spargo::structure {
namespace {

using step::Compare;

/// Copies on the side where the data is, so that spare capacity is never transferred.
BufferRef firstBytes(Context& context, const BufferRef& buffer, std::size_t bytes) {
  if (bytes == 0)
    return Buffer::create(0);
  if (buffer->bytes() == bytes)
    return buffer;
  if (buffer->isCurrentOnHost())
    return Buffer::copyOfHost(buffer->host(Access::Read), bytes);
  BufferRef prefix = Buffer::create(bytes);
  context.queue().copy(prefix->device(context, Access::Overwrite),
                       buffer->device(context, Access::Read), bytes);
  return prefix;
}

class Checker {
public:
  Checker(const IndexOps& ops, const Shape& shape, const Format& format)
      : ops_(ops), shape_(shape), format_(format), walk_(ops, shape, format) {}

  /// Walking dense levels takes memory in proportion to their sizes, which are only a claim until
  /// the next array is seen to be that long.
  void checkLengthBelow(std::size_t depth, const std::vector<LevelStorage>& levels,
                        const Indices& values) {
    if (format_.levels[depth].kind != LevelKind::Dense || !isTight())
      return;
    const Shape sizes = format_.levelSizes(shape_);
    std::int64_t nodes = walk_.places().count;
    for (; depth < levels.size() && format_.levels[depth].kind == LevelKind::Dense; ++depth)
      nodes = elementCount({nodes, sizes[depth]});
    name_ = depth < levels.size() ? concat("level ", depth) : "the tensor";
    if (depth == levels.size())
      return requireLength(values, nodes, "values");
    const Level& level = format_.levels[depth];
    const Indices positions = Indices::over(levels[depth].positions, format_.positionBytes);
    if (level.kind == LevelKind::Compressed)
      requirePositionsFor(nodes, positions);
    else if (hasPositions(level))
      requireLength(positions, elementCount({nodes, 2}), "positions");
    else
      requireLength(Indices::over(levels[depth].coordinates, format_.coordinateBytes),
                    elementCount({nodes, std::max(level.stored, 1)}), "coordinates");
  }

  void checkLevel(std::size_t depth, LevelStorage& storage) {
    const Level& level = format_.levels[depth];
    const std::int64_t size = walk_.nextSize();
    name_ = concat("level ", depth);
    Indices positions = Indices::over(storage.positions, format_.positionBytes);
    Indices coordinates = Indices::over(storage.coordinates, format_.coordinateBytes);
    storage = {};

    if (level.kind == LevelKind::Compressed && isTight())
      coordinates.count = checkPositions(positions, coordinates.count);
    else if (hasPositions(level))
      checkSegments(level, positions, coordinates.count);
    else if (level.kind != LevelKind::Dense && isTight())
      requireLength(coordinates, elementCount({walk_.places().count, std::max(level.stored, 1)}),
                    "coordinates");
    walk_.descend(positions, coordinates.count);
    usable_ = usable_ && isTight();
    if (level.kind == LevelKind::Dense)
      return walk_.readCoordinates(coordinates);

    cutToPlaces(coordinates, "coordinates");
    walk_.readCoordinates(coordinates);
    const Indices& own = walk_.coordinates().back();
    if (const auto node = ops_.findOutside(own, size - 1))
      fail(ErrorKind::InvalidInput, name_, " has size ", size, ", but coordinates[",
           ops_.at(walk_.places(), *node), "] is ", ops_.at(own, *node));
    checkOrder(depth);
    storage = {hasPositions(level) ? positions.buffer : nullptr, coordinates.buffer};
  }

  CheckedArrays finish(BufferRef& values, ElementType type) {
    name_ = "the tensor";
    Indices array = Indices::over(values, static_cast<std::int32_t>(sizeOf(type)));
    cutToPlaces(array, "values");
    values = array.buffer;
    Entries entries = walk_.entries();
    if (usable_ && uniquenessUnproven_ && !mayRepeat(format_))
      usable_ = sortAndMerge(ops_, entries.coordinates, shape_, entries.sources).runs.isIota();
    return {std::move(entries), usable_};
  }

private:
  bool isTight() const { return walk_.places().isIota(); }

  void requireLength(const Indices& array, std::int64_t length, const char* what) const {
    require(array.count >= length, name_, " needs ", length, " ", what, ", but has ", array.count);
  }

  void requirePositionsFor(std::int64_t parents, const Indices& positions) const {
    require(positions.count > parents, name_, " needs ", static_cast<std::uint64_t>(parents) + 1,
            " positions, but has ", positions.count);
  }

  void cut(Indices& array, std::int64_t length, const char* what) const {
    requireLength(array, length, what);
    array = {firstBytes(ops_.context(), array.buffer, length * array.bytes), array.bytes, length};
  }

  void cutToPlaces(Indices& array, const char* what) const {
    if (isTight())
      cut(array, walk_.places().count, what);
    else if (const auto node = ops_.findOutside(walk_.places(), array.count - 1))
      requireLength(array, ops_.at(walk_.places(), *node) + 1, what);
  }

  /// Returns the number of children.
  std::int64_t checkPositions(Indices& positions, std::int64_t coordinateCount) const {
    const std::int64_t parents = walk_.places().count;
    requirePositionsFor(parents, positions);
    cut(positions, parents + 1, "positions");
    const std::int64_t first = ops_.at(positions, 0);
    require(first == 0, "the positions of ", name_, " must start at 0, but start at ", first);
    if (const auto i =
            ops_.findFirst(positions.count, ops_.compare({&positions, 1}, Compare::Less)))
      failDecrease(*i, ops_.at(positions, *i - 1), ops_.at(positions, *i));
    const std::int64_t children = ops_.at(positions, parents);
    requireLength(Indices::iota(coordinateCount), children, "coordinates");
    return children;
  }

  void checkSegments(const Level& level, Indices& positions, std::int64_t coordinateCount) const {
    const std::int64_t stride = level.kind == LevelKind::LooseCompressed ? 2 : 1;
    const Indices& places = walk_.places();
    if (isTight())
      cut(positions, elementCount({places.count, stride}), "positions");
    else if (const auto node =
                 ops_.findOutside(places, (positions.count + stride - 2) / stride - 1))
      requireLength(positions, ops_.at(places, *node) * stride + 2, "positions");

    const auto [starts, ends] = walk_.segments(positions);
    for (const Indices& bounds : {starts, ends}) {
      if (const auto node = ops_.findOutside(bounds, coordinateCount))
        fail(ErrorKind::InvalidInput, name_, " has ", coordinateCount,
             " coordinates, but one of its positions is ", ops_.at(bounds, *node));
    }
    const Indices lengths = ops_.add({ends}, {starts, -1}, coordinateCount);
    if (const auto node = ops_.findOutside(lengths, coordinateCount))
      failDecrease(ops_.at(places, *node) * stride + 1, ops_.at(starts, *node),
                   ops_.at(ends, *node));
  }

  [[noreturn]] void failDecrease(std::int64_t i, std::int64_t from, std::int64_t to) const {
    fail(ErrorKind::InvalidInput, "the positions of ", name_, " must not decrease, but positions[",
         i, "] is ", to, " after ", from);
  }

  /// A singleton level is ordered together with the levels that it continues.
  void checkOrder(std::size_t depth) {
    const Level& level = format_.levels[depth];
    if (level.kind != LevelKind::Singleton || siblingKeys_.empty() ||
        format_.levels[depth - 1].kind == LevelKind::Dense) {
      siblingKeys_ = {walk_.parents()};
      siblingsOrdered_ = true;
    }
    siblingKeys_.push_back(walk_.coordinates().back());
    siblingsOrdered_ = siblingsOrdered_ && level.ordered;
    const int wrong = Compare::Less | (level.unique ? Compare::Equal : 0);
    if (!siblingsOrdered_)
      uniquenessUnproven_ = uniquenessUnproven_ || level.unique;
    else if (usable_)
      usable_ = !ops_.findFirst(walk_.places().count, ops_.compare(siblingKeys_, wrong));
  }

  const IndexOps& ops_;
  const Shape& shape_;
  const Format& format_;
  LevelWalk walk_;
  std::string name_;
  std::vector<Indices> siblingKeys_;
  bool siblingsOrdered_ = true;
  bool uniquenessUnproven_ = false;
  bool usable_ = true;
};

}  // namespace

CheckedArrays checkArrays(const IndexOps& ops, const Shape& shape, const Format& format,
                          std::vector<LevelStorage>& levels, BufferRef& values, ElementType type) {
  require(levels.size() == format.levels.size(), "the format has ", format.levels.size(),
          " levels, but arrays were given for ", levels.size());
  Checker checker(ops, shape, format);
  const Indices valueArray = Indices::over(values, static_cast<std::int32_t>(sizeOf(type)));
  for (std::size_t depth = 0; depth < levels.size(); ++depth) {
    checker.checkLengthBelow(depth, levels, valueArray);
    checker.checkLevel(depth, levels[depth]);
  }
  return checker.finish(values, type);
}

BufferRef firstValues(Context& context, const BufferRef& values, ElementType type,
                      std::int64_t count) {
  const auto given = static_cast<std::int64_t>(values ? values->bytes() / sizeOf(type) : 0);
  require(given >= count, "the tensor needs ", count, " values, but has ", given);
  return firstBytes(context, values, count * sizeOf(type));
}

}  // namespace spargo::structure
