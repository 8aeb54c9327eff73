// A row with few products, put in order by counting for each how many have a smaller column. That
// takes no branch and no array over the columns.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "runtime/kernels/typed_csr.h"

namespace spargo::cpu {

inline constexpr int kShortRowProducts = 64;

struct EntryCounts {
  std::int64_t ofA, ofB;
};

/// `Value` is void where only the pattern counts.
template <typename Index, typename Value = void>
class ShortRow {
public:
  ShortRow(TypedCsr<Index, Value> a, TypedCsr<Index, Value> b, EntryCounts entries)
      : a_(a), b_(b), entries_(entries) {}

  /// Takes the row's products, unless they are too many.
  [[gnu::always_inline]] bool gather(std::int64_t row) {
    const TypedCsr<Index, Value> a = a_, b = b_;
    int count = 0;
    for (Index entry = a.positions[row], end = a.positions[row + 1]; entry < end; ++entry) {
      prefetchAfter(entry);
      const Index first = b.positions[a.columns[entry]], last = b.positions[a.columns[entry] + 1];
      // Whole vectors are copied, which must not reach past the end of b.
      if (last - first > kShortRowProducts - count || last > entries_.ofB - kLanes)
        return false;
      int done = 0;
      do {
        std::memcpy(&columns_[count + done], b.columns + first + done, sizeof(Vector));
        if constexpr (kHasValues)
          multiplyLanes(&products_[count + done], a.values[entry], b.values + first + done);
      } while ((done += kLanes) < last - first);
      count += static_cast<int>(last - first);
    }
    count_ = count;
    return true;
  }

  [[gnu::always_inline]] Index countColumns() {
    rank();
    std::uint64_t taken = 0;
    for (int product = 0; product < count_; ++product)
      taken |= std::uint64_t{1} << ranks_[product];
    return std::popcount(taken);
  }

  /// Products that meet are added in the order in which they were gathered.
  template <typename Scale>
  [[gnu::always_inline]] void write(Index* columns, Value* values, Scale alpha) {
    rank();
    Index columnAt[kShortRowProducts];
    std::uint64_t taken = 0;
    for (int product = 0; product < count_; ++product) {
      const Index place = ranks_[product];
      taken |= std::uint64_t{1} << place;
      columnAt[place] = columns_[product];
      sumAt_[place] += products_[product];
    }
    for (; taken != 0; taken &= taken - 1) {
      const int place = std::countr_zero(taken);
      *columns++ = columnAt[place];
      *values++ = alpha(std::exchange(sumAt_[place], Value{}));
    }
  }

private:
  static constexpr bool kHasValues = !std::is_void_v<Value>;
  static constexpr int kLanes = 8;
  using Vector [[gnu::vector_size(kLanes * sizeof(Index))]] = Index;
  using Number = std::conditional_t<kHasValues, Value, char>;

  [[gnu::always_inline]] static void multiplyLanes(Number* __restrict products, Number factor,
                                                   const Number* __restrict values) {
    for (int lane = 0; lane < kLanes; ++lane)
      products[lane] = factor * values[lane];
  }

  /// The processor does not look far enough ahead by itself to hide the misses in a large `b`.
  [[gnu::always_inline]] void prefetchAfter(Index entry) const {
    constexpr std::int64_t kEntriesInCache = 1 << 20;
    constexpr Index kAhead = 12;
    if (entries_.ofB <= kEntriesInCache || entry >= entries_.ofA - 2 * kAhead)
      return;
    __builtin_prefetch(b_.positions + a_.columns[entry + 2 * kAhead]);
    const Index first = b_.positions[a_.columns[entry + kAhead]];
    __builtin_prefetch(b_.columns + first);
    if constexpr (kHasValues)
      __builtin_prefetch(b_.values + first);
  }

  [[gnu::always_inline]] void rank() {
    for (int first = 0; first < count_; first += 2 * kLanes) {
      Vector own[2], smaller[2] = {};
      std::memcpy(own, &columns_[first], sizeof own);
      for (int other = 0; other < count_; ++other) {
        // A comparison that holds gives -1.
        smaller[0] -= columns_[other] < own[0];
        smaller[1] -= columns_[other] < own[1];
      }
      std::memcpy(&ranks_[first], smaller, sizeof smaller);
    }
  }

  TypedCsr<Index, Value> a_, b_;
  EntryCounts entries_;
  int count_ = 0;
  Index columns_[kShortRowProducts + kLanes] = {};
  Index ranks_[kShortRowProducts];
  Number products_[kShortRowProducts + kLanes];
  Number sumAt_[kShortRowProducts] = {};  ///< Zero between rows.
};

}  // namespace spargo::cpu
