#include "runtime/ops/structure/level_build.h"

#include <array>
#include <string>

namespace spargo::structure {
namespace {

std::string describePosition(const Shape& position) {
  std::string text;
  for (const std::int64_t coordinate : position)
    text += concat(text.empty() ? "(" : ", ", coordinate);
  return text + ")";
}

class Builder {
public:
  Builder(const IndexOps& ops, const Shape& shape, const Format& format,
          std::span<const Indices> keys)
      : ops_(ops), shape_(shape), format_(format), keys_(keys), sizes_(format.levelSizes(shape)) {}

  BuiltPattern build() {
    std::vector<LevelStorage> levels;
    for (depth_ = 0; depth_ < keys_.size(); ++depth_)
      levels.push_back(addLevel());
    return {std::make_shared<Pattern>(shape_, format_, std::move(levels), nodeCount_), nodeOf_};
  }

private:
  /// The nodes that the entries need at this level.
  struct Children {
    Indices firstEntries, positions, coordinates;
    Indices ofEntry;
  };

  const Level& level() const { return format_.levels[depth_]; }
  const Indices& key() const { return keys_[depth_]; }

  LevelStorage addLevel() {
    switch (level().kind) {
    case LevelKind::Dense: return addDense();
    case LevelKind::Structured: return addGroups(level().stored);
    case LevelKind::Singleton:
      return nodeOf_.isIota() && nodeCount_ == key().count ? store({}, key()) : addGroups(1);
    default: return addCompressed();
    }
  }

  LevelStorage store(const Indices& positions, const Indices& coordinates) const {
    return storeLevel(ops_, format_, level(), sizes_[depth_], positions, coordinates);
  }

  LevelStorage addDense() {
    const bool hasOneParent = nodeCount_ == 1;
    nodeCount_ = elementCount({nodeCount_, sizes_[depth_]});
    nodeOf_ = hasOneParent ? key() : ops_.add({nodeOf_, sizes_[depth_]}, {key()}, nodeCount_);
    return {};
  }

  Children findChildren() const {
    const std::int64_t entries = key().count;
    const Indices parents = depth_ == 0 ? ops_.zeros(entries) : nodeOf_;
    Indices firsts = Indices::iota(entries);
    if (level().unique && depth_ + 1 < keys_.size())
      firsts =
          ops_.select(entries, ops_.compare(std::array{parents, key()}, step::Compare::Greater));
    return {firsts, ops_.compress(ops_.gather(parents, firsts), nodeCount_),
            ops_.gather(key(), firsts), firsts.isIota() ? firsts : ops_.expand(firsts, entries)};
  }

  LevelStorage addCompressed() {
    Children children = findChildren();
    if (level().kind == LevelKind::LooseCompressed) {
      const Indices doubled = ops_.add({Indices::iota(2 * nodeCount_)}, 1, 2 * nodeCount_);
      children.positions = ops_.gather(children.positions, ops_.digit(doubled, 2, 0));
    }
    nodeCount_ = children.coordinates.count;
    nodeOf_ = children.ofEntry;
    return store(children.positions, children.coordinates);
  }

  LevelStorage addGroups(std::int32_t stored) {
    const Children children = findChildren();
    const std::int64_t groups = nodeCount_;
    const Indices ends =
        ops_.gather(children.positions, ops_.add({Indices::iota(groups)}, 1, groups));
    const Indices lengths = ops_.add({ends}, {children.positions, -1}, key().count);
    if (const auto group = ops_.findOutside(lengths, stored))
      failCrowded(ops_.at(children.firstEntries, ops_.at(children.positions, *group)));

    nodeCount_ = elementCount({groups, stored});
    const Indices filled = Indices::create(nodeCount_, ops_.widthFor(sizes_[depth_]));
    const Indices slots = Indices::create(children.coordinates.count, ops_.widthFor(nodeCount_));
    ops_.forEach(groups, step::FillGroups{ops_.write(filled), ops_.write(slots),
                                          ops_.read(children.positions),
                                          ops_.read(children.coordinates), stored});
    nodeOf_ = ops_.gather(slots, children.ofEntry);
    return store({}, filled);
  }

  [[noreturn]] void failCrowded(std::int64_t entry) const {
    Shape position(shape_.size());
    for (std::size_t l = 0; l < keys_.size(); ++l) {
      const Level& other = format_.levels[l];
      if (l != depth_)
        position[other.dimension] +=
            ops_.at(keys_[l], entry) * (other.part == LevelPart::Block ? other.blockSize : 1);
    }
    if (level().kind == LevelKind::Structured)
      failCrowdedGroup(level().stored, sizes_[depth_], position);
    fail(ErrorKind::InvalidInput, "singleton level ", depth_, " holds one entry a parent, but the ",
         "one at ", describePosition(position), " has more; make the level above it nonunique");
  }

  const IndexOps& ops_;
  const Shape& shape_;
  const Format& format_;
  std::span<const Indices> keys_;
  Shape sizes_;

  std::size_t depth_ = 0;
  std::int64_t nodeCount_ = 1;
  Indices nodeOf_;  ///< Each entry's node at the last level added.
};

}  // namespace

BuiltPattern buildPattern(const IndexOps& ops, const Shape& shape, const Format& format,
                          std::span<const Indices> keys) {
  return Builder(ops, shape, format, keys).build();
}

bool hasPositions(const Level& level) {
  return level.kind == LevelKind::Compressed || level.kind == LevelKind::LooseCompressed;
}

LevelStorage storeLevel(const IndexOps& ops, const Format& format, const Level& level,
                        std::int64_t size, const Indices& positions, const Indices& coordinates) {
  if (level.kind == LevelKind::Dense)
    return {};
  if (const std::int64_t limit = indexLimit(format.coordinateBytes); size - 1 > limit) {
    if (const auto entry = ops.findOutside(coordinates, limit))
      fail(ErrorKind::InvalidInput, "coordinate ", ops.at(coordinates, *entry),
           " does not fit crdWidth = ", 8 * format.coordinateBytes, ", which holds up to ", limit,
           "; use a wider crdWidth");
  }
  LevelStorage storage{nullptr, ops.stored(coordinates, format.coordinateBytes).buffer};
  if (hasPositions(level)) {
    const std::int64_t limit = indexLimit(format.positionBytes);
    require(coordinates.count <= limit, coordinates.count,
            " entries do not fit posWidth = ", 8 * format.positionBytes, ", which holds up to ",
            limit, "; use a wider posWidth");
    storage.positions = ops.stored(positions, format.positionBytes).buffer;
  }
  return storage;
}

void failCrowdedGroup(std::int32_t stored, std::int64_t size, const Shape& position) {
  fail(ErrorKind::InvalidInput, "the data is not ", stored, ":", size, ": the group of ", size,
       " that starts at ", describePosition(position), " has more than ", stored,
       " nonzeros; prune it first");
}

}  // namespace spargo::structure
