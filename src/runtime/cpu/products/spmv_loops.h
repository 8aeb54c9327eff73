// SpMV's loops, over rows and over slices. Both add a row's terms in the same order, so a plan
// changes no bit of a result.
#pragma once

#include <cmath>
#include <cstring>

#include "runtime/cpu/products/rows.h"
#include "runtime/cpu/products/slices.h"

namespace spargo::cpu {

/// The processor's own prefetcher stops at each page's end.
[[gnu::always_inline]] inline void prefetchStream(const void* at) {
  // As an integer, since the address may lie past the array's end.
  constexpr std::uintptr_t kBytesAhead = 2048;
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(at) + kBytesAhead));
}

template <typename T, typename Index>
struct SpmvRows {
  using Sum = SumOf<T>;

  CsrArrays<T, Index> a;
  const T* x;
  Sum* y;
  TypedSpec<Sum> spec;

  [[gnu::always_inline]] void run(std::int64_t firstRow, std::int64_t endRow) const {
    if (spec.hasScales)
      for (std::int64_t row = firstRow; row < endRow; ++row)
        spec.finish(y[row], sumOf<true>(row), row);
    else
      for (std::int64_t row = firstRow; row < endRow; ++row)
        spec.finish(y[row], sumOf<false>(row), row);
  }

  /// Four terms are added among themselves first, which shortens the chain of additions. The last
  /// few are added as if zeros followed.
  template <bool kScaled>
  [[gnu::always_inline]] Sum sumOf(std::int64_t row) const {
    const auto term = [&](std::int64_t entry) __attribute__((always_inline)) {
      const T value = a.values[entry], gathered = x[a.coordinates[entry]];
      return kScaled ? widenedProduct(spec.scaleA(value), spec.scaleB(gathered))
                     : widenedProduct(value, gathered);
    };
    std::int64_t entry = a.positions[row];
    const std::int64_t end = a.positions[row + 1];
    Sum sum{};
#pragma clang loop vectorize(disable) interleave(disable) unroll(disable)
    for (; entry + 4 <= end; entry += 4) {
      prefetchStream(a.values + entry);
      prefetchStream(a.coordinates + entry);
      sum += (term(entry) + term(entry + 1)) + (term(entry + 2) + term(entry + 3));
    }
    if (entry == end)
      return sum;
    Sum rest = term(entry);
    if (entry + 1 < end) {
      rest += term(entry + 1);
      if (entry + 2 < end)
        rest += term(entry + 2);
    }
    return sum + rest;
  }
};

/// For a product without scales.
template <typename T>
struct SpmvSlices {
  using Columns = Slice::Columns;
  /// Half of a slice's rows.
  static constexpr int kLanes = kSliceRows / 2;
  using Vector [[gnu::vector_size(kLanes * sizeof(T))]] = T;
  struct Sums {
    Vector lower, upper;

    [[gnu::always_inline]] Sums operator+(const Sums& other) const {
      return {lower + other.lower, upper + other.upper};
    }
  };

  SpmvRows<T, std::int32_t> rows;
  const Slices* slices;

  /// Takes the windows that begin within the range.
  [[gnu::always_inline]] void run(std::int64_t firstRow, std::int64_t endRow) const {
    const std::int64_t length = slices->windowRows;
    for (std::int64_t index = ceilDiv(firstRow, length); index * length < endRow; ++index)
      runWindow(slices->windows[index], index * length);
  }

  [[gnu::always_inline]] void runWindow(const Window& window, std::int64_t firstRow) const {
    const T* values = address<const T>(slices->values.get()) + window.firstStep * kSliceRows;
    const auto* words = address<const std::uint16_t>(slices->words.get()) + window.firstWord;
    for (const Slice& slice : window.slices) {
      const Sums sums =
          slice.columns == Columns::Narrow
              ? sumsOf<Columns::Narrow>(slice.steps, values, words, rows.x + slice.lowestColumn)
          : slice.columns == Columns::Wide
              ? sumsOf<Columns::Wide>(slice.steps, values, words, rows.x)
              : sumsOf<Columns::Consecutive>(slice.steps, values, words, rows.x);
      store(slice, firstRow, sums);
    }
    for (const std::int64_t row : window.loneRows)
      runRow(firstRow + row);
  }

  [[gnu::always_inline]] void runRow(std::int64_t row) const {
    rows.spec.finish(rows.y[row], rows.template sumOf<false>(row), row);
  }

  [[gnu::always_inline]] void store(const Slice& slice, std::int64_t firstRow,
                                    const Sums& sums) const {
    T each[kSliceRows];
    std::memcpy(each, &sums, sizeof each);
    const Vector both = sums.lower + sums.upper;
    const T total = (both[0] + both[2]) + (both[1] + both[3]);
    const TypedSpec<T>& spec = rows.spec;
    if (!std::isnan(total) && !spec.readsOutput && !spec.hasEpilogue) [[likely]] {
      for (int lane = 0; lane < kSliceRows; ++lane)
        rows.y[firstRow + slice.rows[lane]] = spec.alpha * each[lane];
      return;
    }
#pragma clang loop unroll(disable)
    for (int lane = 0; lane < kSliceRows; ++lane) {
      const std::int64_t row = firstRow + slice.rows[lane];
      // Padding makes NaN of an Inf or NaN in x, so such a row is summed again.
      if (std::isnan(each[lane]))
        runRow(row);
      else
        spec.finish(rows.y[row], each[lane], row);
    }
  }

  /// Moves `values` and `words` past the slice.
  template <Columns kColumns>
  [[gnu::always_inline]] static Sums sumsOf(int steps, const T*& values,
                                            const std::uint16_t*& words, const T* x) {
    const auto next = [&]() __attribute__((always_inline)) {
      return nextTerms<kColumns>(values, words, x);
    };
    Sums sums{};
#pragma clang loop unroll(disable)
    for (; steps >= 4; steps -= 4) {
      Sums lower = next();
      lower = lower + next();
      const Sums third = next();
      sums = sums + (lower + (third + next()));
    }
    if (steps == 0)
      return sums;
    Sums rest = next();
#pragma clang loop unroll(disable)
    while (--steps > 0)
      rest = rest + next();
    return sums + rest;
  }

  template <Columns kColumns>
  [[gnu::always_inline]] static Sums nextTerms(const T*& values, const std::uint16_t*& words,
                                               const T* x) {
    using Stored = std::conditional_t<kColumns == Columns::Narrow, std::uint16_t, std::uint32_t>;
    constexpr int kStored = kColumns == Columns::Consecutive ? 1 : kSliceRows;
    Stored columns[kStored];
    Sums own, gathered;
    std::memcpy(columns, words, sizeof columns);
    std::memcpy(&own, values, sizeof own);
    if constexpr (kColumns == Columns::Consecutive) {
      std::memcpy(&gathered, x + columns[0], sizeof gathered);
    } else {
      prefetchStream(words);
      gathered = {{x[columns[0]], x[columns[1]], x[columns[2]], x[columns[3]]},
                  {x[columns[4]], x[columns[5]], x[columns[6]], x[columns[7]]}};
    }
    prefetchStream(values);
    values += kSliceRows;
    words += kStored * (sizeof(Stored) / 2);
    return {own.lower * gathered.lower, own.upper * gathered.upper};
  }
};

}  // namespace spargo::cpu
