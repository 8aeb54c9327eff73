#include "runtime/ops/structure/entries.h"

namespace spargo::structure {
namespace {

using step::Compare;

/// A stable sort keeps the order by the keys after these, so they alone need one.
std::size_t keysToSort(const IndexOps& ops, std::span<const Indices> keys, std::int64_t count) {
  std::size_t leading = 0;
  while (leading < keys.size() &&
         ops.findFirst(count, ops.compare(keys.subspan(leading), Compare::Less)))
    ++leading;
  return leading;
}

}  // namespace

DistinctEntries sortAndMerge(const IndexOps& ops, std::vector<Indices> keys, const Shape& sizes,
                             const Indices& sources) {
  const std::int64_t count = sources.count;
  Indices order = Indices::iota(count);
  if (!ops.findFirst(count, ops.compare(keys, Compare::Less | Compare::Equal)))
    return {std::move(keys), sources, order};
  if (const std::size_t leading = keysToSort(ops, keys, count); leading > 0) {
    for (std::size_t key = leading - 1; key > 0; --key)
      order = ops.sort(ops.gather(keys[key], order), sizes[key], order).payload;
    IndexOps::Sorted sorted = ops.sort(ops.gather(keys[0], order), sizes[0], order);
    keys[0] = std::move(sorted.keys);
    order = std::move(sorted.payload);
    for (std::size_t key = 1; key < keys.size(); ++key)
      keys[key] = ops.gather(keys[key], order);
  }

  Indices runs = Indices::iota(count);
  if (ops.findFirst(count, ops.compare(keys, Compare::Equal))) {
    runs = ops.select(count, ops.compare(keys, Compare::Greater));
    for (Indices& key : keys)
      key = ops.gather(key, runs);
  }
  return {std::move(keys), ops.gather(sources, order), std::move(runs)};
}

std::vector<Indices> levelKeys(const IndexOps& ops, std::span<const Indices> coordinates,
                               const Format& format) {
  std::vector<Indices> keys;
  keys.reserve(format.levels.size());
  for (const Level& level : format.levels) {
    keys.push_back(ops.digit(coordinates[level.dimension],
                             level.part == LevelPart::Block ? level.blockSize : 1,
                             level.part == LevelPart::InBlock ? level.blockSize : 0));
  }
  return keys;
}

Indices linearIndex(const IndexOps& ops, std::span<const Indices> keys, const Shape& sizes,
                    std::int64_t count) {
  if (keys.empty())
    return ops.zeros(count);
  const std::int64_t total = elementCount(sizes);
  Indices index = keys[0];
  for (std::size_t key = 1; key < keys.size(); ++key)
    index = ops.add({index, sizes[key]}, {keys[key]}, total);
  return index;
}

bool mayRepeat(const Format& format) {
  const std::vector<Level>& levels = format.levels;
  for (std::size_t l = 0; l < levels.size(); ++l) {
    // Singleton levels tell apart the entries that share a coordinate above them, as in COO.
    if (!levels[l].unique && (l + 1 == levels.size() || levels[l + 1].kind != LevelKind::Singleton))
      return true;
  }
  return false;
}

}  // namespace spargo::structure
