#include "runtime/ops/structure/entries.h"

#include <algorithm>
#include <bit>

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

int bitsBelow(std::int64_t size) {
  return std::bit_width<std::uint64_t>(std::max<std::int64_t>(size, 1) - 1);
}

/// Sorts the keys by their first `leading`, as many at a time as one word holds. Returns the order.
Indices sortKeys(const IndexOps& ops, std::vector<Indices>& keys, const Shape& sizes,
                 std::size_t leading) {
  constexpr int kWordBits = 62;
  IndexOps::Sorted sorted{{}, Indices::iota(keys[0].count)};
  std::size_t first = leading, end = leading;
  int bits = 0;
  while (first > 0) {
    end = first--;
    Indices word = keys[first];
    for (bits = bitsBelow(sizes[first]);
         first > 0 && bits + bitsBelow(sizes[first - 1]) <= kWordBits;) {
      const std::int64_t weight = std::int64_t{1} << bits;
      bits += bitsBelow(sizes[--first]);
      word = ops.add({keys[first], weight}, {word}, (std::int64_t{1} << bits) - 1);
    }
    sorted = ops.sortByBits(ops.gather(word, sorted.payload), bits, sorted.payload);
  }
  for (std::size_t key = 0; key < keys.size(); ++key) {
    if (key >= end) {
      keys[key] = ops.gather(keys[key], sorted.payload);
    } else if (end == 1) {
      keys[key] = sorted.keys;
    } else {
      bits -= bitsBelow(sizes[key]);
      keys[key] =
          ops.digit(sorted.keys, std::int64_t{1} << bits, std::int64_t{1} << bitsBelow(sizes[key]));
    }
  }
  return sorted.payload;
}

}  // namespace

DistinctEntries sortAndMerge(const IndexOps& ops, std::vector<Indices> keys, const Shape& sizes,
                             const Indices& sources, bool mayRepeat) {
  const std::int64_t count = sources.count;
  Indices order = Indices::iota(count);
  if (!ops.findFirst(count, ops.compare(keys, Compare::Less | Compare::Equal)))
    return {std::move(keys), sources, order};
  if (const std::size_t leading = keysToSort(ops, keys, count); leading > 0)
    order = sortKeys(ops, keys, sizes, leading);

  Indices runs = Indices::iota(count);
  if (mayRepeat && ops.findFirst(count, ops.compare(keys, Compare::Equal))) {
    runs = ops.select(count, ops.compare(keys, Compare::Greater));
    for (Indices& key : keys)
      key = ops.gather(key, runs);
  }
  constexpr std::int64_t kLongestPlainRun = 256;
  const bool hasLongRuns =
      count - runs.count >= kLongestPlainRun &&
      ops.findFirst(runs.count, step::LongRun{ops.read(runs), runs.count, count, kLongestPlainRun});
  return {std::move(keys), ops.gather(sources, order), std::move(runs), hasLongRuns};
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
