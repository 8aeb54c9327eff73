// An entry's coordinates are packed into one key. A first pass deals the entries into buckets by
// the top bits of their keys, and a second sorts each bucket while it is in the cache.
#include "runtime/ops/structure/host_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include "runtime/kernels/structure_steps.h"
#include "support/parallel.h"

namespace spargo::structure {
namespace {

using Key = std::int64_t;

/// Fewer entries are in the cache anyway.
constexpr std::int64_t kLeastEntries = 1 << 15;
constexpr int kBucketEntryBits = 12, kMostBucketBits = 11, kDigitBits = 10;

/// One level's coordinates, and their bits in a key.
struct Field {
  std::int64_t* coordinates;
  int shift, bits;
};

/// From the first level to the last. Empty if the keys would not fit or the format has blocks.
std::vector<Field> fieldsOf(EntryList& entries, const Format& format) {
  std::vector<Field> fields(format.levels.size());
  int shift = 0;
  for (std::size_t l = fields.size(); l-- > 0; shift += fields[l].bits) {
    const Level& level = format.levels[l];
    if (level.part != LevelPart::Whole)
      return {};
    const auto largest = static_cast<std::uint64_t>(entries.shape[level.dimension] - 1);
    fields[l] = {entries.coordinates[level.dimension].data(), shift,
                 static_cast<int>(std::bit_width(largest))};
  }
  return shift < 63 ? fields : std::vector<Field>();
}

Key keyOf(std::span<const Field> fields, std::int64_t entry) {
  Key key = 0;
  for (const Field& field : fields)
    key |= field.coordinates[entry] << field.shift;
  return key;
}

/// A sample, as sortAndMerge finds and mends whatever disorder it misses.
bool looksSorted(std::span<const Field> fields, std::int64_t count) {
  constexpr std::int64_t kSamples = 4093;
  for (std::int64_t sample = 1; sample < kSamples; ++sample) {
    const std::int64_t entry = count * sample / kSamples;
    if (keyOf(fields, entry) <
        std::max(keyOf(fields, entry - 1), keyOf(fields, count * (sample - 1) / kSamples)))
      return false;
  }
  return true;
}

template <typename Word>
class Sorter {
public:
  Sorter(std::span<const Field> fields, const Word* values, Word* sorted, std::int64_t count)
      : fields_(fields),
        keys_(fields[0].coordinates),
        dealtKeys_(fields[1].coordinates),
        values_(values),
        sorted_(sorted),
        count_(count) {
    const int keyBits = fields[0].shift + fields[0].bits;
    const int wanted = static_cast<int>(std::bit_width<std::uint64_t>(count)) - kBucketEntryBits;
    const int bucketBits = std::min({wanted, kMostBucketBits, keyBits});
    lowBits_ = keyBits - bucketBits;
    buckets_ = std::int64_t{1} << bucketBits;
  }

  void run() const {
    const std::vector<std::int64_t> ends = deal();
    std::vector<std::vector<Item>> scratch(threadCount());
    parallelTasks(buckets_, [&](std::int64_t bucket, int thread) {
      sortBucket(bucket == 0 ? 0 : ends[bucket - 1], ends[bucket], scratch[thread]);
    });
  }

private:
  struct Item {
    Key key;
    Word value;
  };

  /// Returns where each bucket ends.
  std::vector<std::int64_t> deal() const {
    const std::int64_t pieces = threadCount();
    std::vector cursors(pieces, std::vector<std::int64_t>(buckets_));
    const auto forEachEntry = [&](auto visit) {
      parallelTasks(pieces, [&](std::int64_t piece, int) {
        const Sorter own = *this;
        std::int64_t* const next = cursors[piece].data();
        for (std::int64_t entry = count_ * piece / pieces, end = count_ * (piece + 1) / pieces;
             entry < end; ++entry)
          visit(own, next, entry);
      });
    };
    forEachEntry([](const Sorter& own, std::int64_t* counts, std::int64_t entry) {
      own.keys_[entry] = keyOf(own.fields_, entry);
      ++counts[own.keys_[entry] >> own.lowBits_];
    });
    std::int64_t total = 0;
    for (std::int64_t bucket = 0; bucket < buckets_; ++bucket)
      for (std::vector<std::int64_t>& ofPiece : cursors)
        total += std::exchange(ofPiece[bucket], total);
    forEachEntry([](const Sorter& own, std::int64_t* next, std::int64_t entry) {
      const std::int64_t to = next[own.keys_[entry] >> own.lowBits_]++;
      own.dealtKeys_[to] = own.keys_[entry];
      own.sorted_[to] = own.values_[entry];
    });
    return std::move(cursors.back());
  }

  void sortBucket(std::int64_t first, std::int64_t end, std::vector<Item>& scratch) const {
    const std::size_t count = end - first;
    scratch.resize(std::max(scratch.size(), 2 * count));
    std::span items(scratch.data(), count), spare(scratch.data() + count, count);
    for (std::size_t i = 0; i < count; ++i)
      items[i] = {dealtKeys_[first + i], sorted_[first + i]};

    // A file that lists a matrix by columns has the last level in order already.
    const Key lastLevel = (Key{1} << fields_.back().bits) - 1;
    const bool lastInOrder =
        std::ranges::is_sorted(items, {}, [=](const Item& item) { return item.key & lastLevel; });
    for (int shift = lastInOrder ? fields_.back().bits : 0; shift < lowBits_; shift += kDigitBits) {
      sortByDigit(spare, items, shift);
      std::swap(items, spare);
    }

    for (const Field field : fields_)
      for (std::size_t i = 0; i < count; ++i)
        field.coordinates[first + i] = (items[i].key >> field.shift) & ((Key{1} << field.bits) - 1);
    std::ranges::transform(items, sorted_ + first, &Item::value);
  }

  static void sortByDigit(std::span<Item> out, std::span<const Item> in, int shift) {
    std::array<std::size_t, 1 << kDigitBits> next{};
    const auto digit = [&](const Item& item) { return (item.key >> shift) & (next.size() - 1); };
    for (const Item& item : in)
      ++next[digit(item)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
    for (const Item& item : in)
      out[next[digit(item)]++] = item;
  }

  std::span<const Field> fields_;
  /// These take the place of coordinates, until each bucket gives its own back.
  Key *keys_, *dealtKeys_;
  const Word* values_;
  Word* sorted_;
  std::int64_t count_, buckets_;
  int lowBits_;
};

}  // namespace

void presort(EntryList& entries, const Format& format) {
  if (entries.shape.size() < 2 || format.levels.size() != entries.shape.size() ||
      std::ssize(entries.coordinates[0]) < kLeastEntries)
    return;
  const std::int64_t count = std::ssize(entries.coordinates[0]);
  const std::vector<Field> fields = fieldsOf(entries, format);
  if (fields.empty() || looksSorted(fields, count))
    return;
  BufferRef sorted = Buffer::create(entries.values->bytes());
  visitWord(static_cast<std::int32_t>(sizeOf(entries.type)), [&]<typename Word>(Word) {
    Sorter<Word>(fields, static_cast<const Word*>(entries.values->host(Access::Read)),
                 static_cast<Word*>(sorted->host(Access::Overwrite)), count)
        .run();
  });
  entries.values = std::move(sorted);
}

}  // namespace spargo::structure
