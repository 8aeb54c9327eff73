// All threads deal the pairs into buckets by the top bits of their keys. Each bucket is then sorted
// by one thread, while it is in the cache.
#include "runtime/cpu/structure/sort.h"

#include <bit>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "runtime/cpu/address.h"
#include "runtime/cpu/structure/pieces.h"

namespace spargo::cpu {
namespace {

using Index = std::int64_t;

/// More buckets than this scatter over more lines than the cache holds.
constexpr int kMostDealtBits = 11;
constexpr int kMostDigitBits = 16;
constexpr std::size_t kLongestInsertionSort = 24;

template <typename T>
struct Pair {
  T key, payload;
};

template <typename T>
void insertionSort(std::span<Pair<T>> pairs, T mask) {
  for (std::size_t next = 1; next < pairs.size(); ++next) {
    const Pair<T> pair = pairs[next];
    std::size_t place = next;
    for (; place > 0 && (pairs[place - 1].key & mask) > (pair.key & mask); --place)
      pairs[place] = pairs[place - 1];
    pairs[place] = pair;
  }
}

/// Sorts by the low `bits` bits, into `out`. `in` serves as scratch memory.
template <typename T>
void sortInCache(std::span<Pair<T>> out, std::span<Pair<T>> in, int bits) {
  const T mask = bits == 0 ? 0 : ~T{0} >> (8 * sizeof(T) - bits);
  T differing = 0;
  for (const Pair<T>& pair : in)
    differing |= pair.key ^ in[0].key;
  bits = std::bit_width(static_cast<T>(differing & mask));
  // About as many buckets as pairs leave the insertion sort little to do.
  const int digitBits =
      std::min({bits, kMostDigitBits, static_cast<int>(std::bit_width(in.size()))});
  const int shift = bits - digitBits;
  std::vector<Index> ends(Index{1} << digitBits);
  const T lastDigit = ends.size() - 1;
  for (const Pair<T>& pair : in)
    ++ends[(pair.key >> shift) & lastDigit];
  const std::size_t longest = std::ranges::max(ends);
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), Index{0});
  for (const Pair<T>& pair : in)
    out[ends[(pair.key >> shift) & lastDigit]++] = pair;
  if (shift == 0)
    return;
  for (std::size_t digit = 0; longest > kLongestInsertionSort && digit < ends.size(); ++digit) {
    const Index first = digit == 0 ? 0 : ends[digit - 1];
    if (const std::size_t length = ends[digit] - first; length > kLongestInsertionSort) {
      std::ranges::copy(out.subspan(first, length), in.begin() + first);
      sortInCache(out.subspan(first, length), in.subspan(first, length), shift);
    }
  }
  insertionSort(out, mask);
}

template <typename T>
void sortPairsOf(StructureKernels::SortArrays out, StructureKernels::SortArrays in, Index count,
                 int bits) {
  const T *keys = address<T>(in.keys), *payload = address<T>(in.payload);
  T *keysOut = address<T>(out.keys), *payloadOut = address<T>(out.payload);
  const int dealtBits = std::min(
      {bits, kMostDealtBits, 1 + static_cast<int>(std::bit_width<std::uint64_t>(count / kGrain))});
  const int shift = bits - dealtBits;
  const Index buckets = Index{1} << dealtBits;
  const auto bucketOf = [=](Index i) { return (keys[i] >> shift) & (buckets - 1); };

  const Pieces pieces(count);
  std::vector<Index> cursors(pieces.size() * buckets);
  pieces.forEach([&](Index piece, Index begin, Index end) {
    Index* counts = &cursors[piece * buckets];
    for (Index i = begin; i < end; ++i)
      ++counts[bucketOf(i)];
  });
  Index total = 0;
  for (Index bucket = 0; bucket < buckets; ++bucket)
    for (Index piece = 0; piece < pieces.size(); ++piece)
      total += std::exchange(cursors[piece * buckets + bucket], total);
  pieces.forEach([=, &cursors](Index piece, Index begin, Index end) {
    Index* next = &cursors[piece * buckets];
    for (Index i = begin; i < end; ++i) {
      const Index to = next[bucketOf(i)]++;
      keysOut[to] = keys[i];
      payloadOut[to] = payload[i];
    }
  });
  if (shift == 0)
    return;

  const Index* ends = &cursors[(pieces.size() - 1) * buckets];
  std::vector<std::vector<Pair<T>>> scratch(threadCount());
  const auto sortBucket = [&](Index bucket, int thread) {
    const Index first = bucket == 0 ? 0 : ends[bucket - 1];
    const std::size_t length = ends[bucket] - first;
    scratch[thread].resize(std::max(scratch[thread].size(), 2 * length));
    const std::span dealt(scratch[thread].data(), length), sorted(dealt.data() + length, length);
    for (std::size_t i = 0; i < length; ++i)
      dealt[i] = {keysOut[first + i], payloadOut[first + i]};
    sortInCache(sorted, dealt, shift);
    for (std::size_t i = 0; i < length; ++i) {
      keysOut[first + i] = sorted[i].key;
      payloadOut[first + i] = sorted[i].payload;
    }
  };
  if (pieces.size() > 1)
    return parallelTasks(buckets, sortBucket);
  for (Index bucket = 0; bucket < buckets; ++bucket)
    sortBucket(bucket, 0);
}

}  // namespace

void sortPairs(StructureKernels::SortArrays out, StructureKernels::SortArrays in, Index count,
               int bits, bool wide) {
  (wide ? sortPairsOf<std::uint64_t> : sortPairsOf<std::uint32_t>)(out, in, count, bits);
}

}  // namespace spargo::cpu
