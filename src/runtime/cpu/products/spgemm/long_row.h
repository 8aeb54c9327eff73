// A row with many products. A bitmap over the columns gives its entries in order without a sort.
#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include "runtime/cpu/products/spgemm/packed_rows.h"
#include "runtime/kernels/typed_csr.h"

namespace spargo::cpu {

/// Calls `visit(entry, first, end)` with the places of each row of `b` that this row of `a` meets.
template <typename Index, typename Value, typename Rows, typename Visit>
[[gnu::always_inline]] inline void forEachRun(TypedCsr<Index, Value> a, std::int64_t row, Rows b,
                                              Visit visit) {
  for (Index entry = a.positions[row], end = a.positions[row + 1]; entry < end; ++entry)
    visit(entry, b.positions[a.columns[entry]], b.positions[a.columns[entry] + 1]);
}

/// Counts a row's entries in one thread's marks, which start as zeros. A mark is valid for the row
/// that it names, so nothing has to be cleared between rows.
template <typename Rows>
struct RowCounter;

template <typename Index>
struct RowCounter<PlainRows<Index>> {
  using Mark = Index;
  static std::size_t bytesFor(Index columns) { return columns * sizeof(Mark); }

  [[gnu::always_inline]] static Index count(TypedCsr<Index> a, std::int64_t row, PlainRows<Index> b,
                                            Mark* __restrict marks) {
    const auto own = static_cast<Mark>(row + 1);
    Index count = 0;
    forEachRun(a, row, b, [&](Index /*entry*/, Index first, Index end) {
#pragma clang loop unroll(disable)
      for (Index place = first; place < end; ++place)
        count += std::exchange(marks[b.columns[place]], own) != own;
    });
    return count;
  }
};

template <typename Index>
struct RowCounter<PackedRows<Index>> {
  struct Mark {
    Word bits;
    std::int64_t row;
  };
  static std::size_t bytesFor(Index columns) { return wordsFor(columns) * sizeof(Mark); }

  [[gnu::always_inline]] static Index count(TypedCsr<Index> a, std::int64_t row,
                                            PackedRows<Index> b, Mark* __restrict marks) {
    Index count = 0;
    forEachRun(a, row, b, [&](Index /*entry*/, Index first, Index end) {
      for (Index place = first; place < end; ++place) {
        Mark& mark = marks[b.word(place)];
        // A mask rather than a branch, as whether a word is new cannot be predicted.
        const Word before = mark.bits & -static_cast<Word>(mark.row == row);
        count += std::popcount(b.bits(place) & ~before);
        mark = {before | b.bits(place), row};
      }
    });
    return count;
  }
};

/// One thread's bitmap over the columns, with a summary that has a bit for each word in use. Both
/// are zero between rows.
template <typename Index>
class RowLister {
public:
  static std::size_t bytesFor(Index columns) {
    return (wordsFor(columns) + wordsFor(wordsFor(columns))) * sizeof(Word);
  }

  RowLister(Word* zeroed, Index columns) : bitmap_(zeroed), summary_(zeroed + wordsFor(columns)) {}

  /// On its way it calls `visit(entry, place)` for the entries of `a` and the places of `b`.
  template <typename Value, typename Rows, typename Visit>
  [[gnu::always_inline]] void list(TypedCsr<Index, Value> a, std::int64_t row, Rows b,
                                   std::span<Index> columns, Visit visit) {
    constexpr std::int64_t kGroupsScannedPerEntry = 16;
    Word* __restrict bitmap = bitmap_;
    Word* __restrict summary = summary_;
    Index least = std::numeric_limits<Index>::max(), most = 0;
    forEachRun(a, row, b, [&](Index entry, Index first, Index end) __attribute__((always_inline)) {
      if (first == end)
        return;
      least = std::min(least, b.word(first));
      most = std::max(most, b.word(end - 1));
      for (Index place = first; place < end; ++place) {
        const Index word = b.word(place);
        bitmap[word] |= b.bits(place);
        summary[word >> kWordShift] |= bitOf(word);
        visit(entry, place);
      }
    });

    Index* next = columns.data();
    const Index firstGroup = least >> kWordShift, lastGroup = most >> kWordShift;
    if (lastGroup - firstGroup <= kGroupsScannedPerEntry * std::ssize(columns)) {
      for (Index group = firstGroup; group <= lastGroup; ++group)
        next = takeGroup(group, next);
      return;
    }
    // The columns are too far apart to scan for: find their groups again, and sort.
    forEachRun(a, row, b, [&](Index /*entry*/, Index first, Index end) {
      for (Index place = first; place < end; ++place)
        next = takeGroup(b.word(place) >> kWordShift, next);
    });
    std::ranges::sort(columns);
  }

private:
  /// Moves the columns under one word of the summary to `next`.
  [[gnu::always_inline]] Index* takeGroup(Index group, Index* next) {
    for (Word words = std::exchange(summary_[group], 0); words != 0; words &= words - 1) {
      const Index word = (group << kWordShift) + std::countr_zero(words);
      next = takeWord(std::exchange(bitmap_[word], 0), word << kWordShift, next);
    }
    return next;
  }

  /// The number of bits cannot be predicted, so they go in fours with no branch. A place past the
  /// last falls on the last, which is written after it.
  [[gnu::always_inline]] static Index* takeWord(Word bits, Index firstColumn, Index* next) {
    constexpr int kAtOnce = 4;
    const int last = std::popcount(bits) - 1;
    for (int done = 0; done <= last; done += kAtOnce) {
      Index columns[kAtOnce];
      for (Index& column : columns) {
        column = firstColumn | (std::countr_zero(bits) & 63);
        bits &= bits - 1;
      }
      for (int i = kAtOnce - 1; i >= 0; --i)
        next[std::min(done + i, last)] = columns[i];
    }
    return next + last + 1;
  }

  Word* bitmap_;
  Word* summary_;
};

}  // namespace spargo::cpu
