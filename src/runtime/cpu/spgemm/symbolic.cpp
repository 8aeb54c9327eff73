// The pattern of a product on the CPU. A row is gathered in a bitmap over the columns, which gives
// its entries in order without a sort.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "runtime/cpu/spgemm/kernels.h"
#include "runtime/cpu/spgemm/rows.h"
#include "support/parallel.h"

namespace spargo::cpu {
namespace {

using Word = std::uint64_t;
constexpr int kWordShift = 6;

Word bitOf(std::int64_t place) { return Word{1} << (place & 63); }
std::int64_t wordsFor(std::int64_t bits) { return (bits >> kWordShift) + 1; }

/// The rows of the second factor, a column at a time.
template <typename Index>
struct PlainRows {
  const Index* positions;
  const Index* columns;

  Index word(Index place) const { return columns[place] >> kWordShift; }
  Word bits(Index place) const { return bitOf(columns[place]); }
  static int countOf(Word bits) { return bits != 0; }
};

/// The same rows, a word of the bitmap at a time.
template <typename Index>
struct PackedRows {
  const Index* positions;
  const Index* words;
  const Word* masks;

  Index word(Index place) const { return words[place]; }
  Word bits(Index place) const { return masks[place]; }
  static int countOf(Word bits) { return std::popcount(bits); }
};

template <typename Index>
class Packing {
public:
  /// Packs the rows if they are read often enough and their columns lie close enough together.
  Packing(PlainRows<Index> plain, const CsrOperand& a, const CsrOperand& b) {
    constexpr std::int64_t kLeastReadsPerRow = 6, kGrain = 2048;
    if (a.entries < kLeastReadsPerRow * b.rows)
      return;
    const auto startsWord = [plain](Index first, Index place) {
      return place == first || plain.word(place) != plain.word(place - 1);
    };
    positions_.assign(b.rows + 1, 0);
    parallelFor(b.rows, kGrain, [&](std::int64_t firstRow, std::int64_t lastRow) {
      for (std::int64_t row = firstRow; row < lastRow; ++row) {
        const Index first = plain.positions[row], last = plain.positions[row + 1];
        Index count = 0;
        for (Index place = first; place < last; ++place)
          count += startsWord(first, place);
        positions_[row + 1] = count;
      }
    });
    std::partial_sum(positions_.begin(), positions_.end(), positions_.begin());
    if (positions_.back() > b.entries * 2 / 3)
      return;

    words_ = std::make_unique_for_overwrite<Index[]>(positions_.back());
    masks_ = std::make_unique_for_overwrite<Word[]>(positions_.back());
    parallelFor(b.rows, kGrain, [&](std::int64_t firstRow, std::int64_t lastRow) {
      Index packed = positions_[firstRow] - 1;
      for (std::int64_t row = firstRow; row < lastRow; ++row) {
        const Index first = plain.positions[row], last = plain.positions[row + 1];
        Word mask = 0;
        for (Index place = first; place < last; ++place) {
          const bool starts = startsWord(first, place);
          packed += starts;
          mask = (starts ? 0 : mask) | plain.bits(place);
          words_[packed] = plain.word(place);
          masks_[packed] = mask;
        }
      }
    });
  }

  bool pays() const { return words_ != nullptr; }
  PackedRows<Index> rows() const { return {positions_.data(), words_.get(), masks_.get()}; }

private:
  std::vector<Index> positions_;
  std::unique_ptr<Index[]> words_;
  std::unique_ptr<Word[]> masks_;
};

/// Calls `visit(first, end)` with the places of each row of `b` that this row of `a` meets.
template <typename Index, typename Rows, typename Visit>
void forEachRun(TypedCsr<Index> a, std::int64_t row, Rows b, Visit visit) {
  for (Index entry = a.positions[row], end = a.positions[row + 1]; entry < end; ++entry)
    visit(b.positions[a.columns[entry]], b.positions[a.columns[entry] + 1]);
}

/// A word that is valid for one row alone, so nothing has to be cleared between rows.
struct StampedWord {
  Word bits;
  std::int64_t row;
};

template <typename Index, typename Rows>
Index countRow(TypedCsr<Index> a, std::int64_t row, Rows b, StampedWord* __restrict bitmap) {
  Index count = 0;
  forEachRun(a, row, b, [&](Index first, Index end) {
    for (Index place = first; place < end; ++place) {
      StampedWord& word = bitmap[b.word(place)];
      // A mask rather than a branch, as whether a word is new cannot be predicted.
      const Word before = word.bits & -static_cast<Word>(word.row == row);
      count += Rows::countOf(b.bits(place) & ~before);
      word = {before | b.bits(place), row};
    }
  });
  return count;
}

/// One thread's bitmap over the columns, with a summary that has a bit for each word in use. Both
/// are zero between rows.
template <typename Index>
class RowLister {
public:
  static std::size_t bytesFor(Index columns) {
    return (wordsFor(columns) + wordsFor(wordsFor(columns))) * sizeof(Word);
  }

  RowLister(Word* zeroed, Index columns) : bitmap_(zeroed), summary_(zeroed + wordsFor(columns)) {}

  template <typename Rows>
  void list(TypedCsr<Index> a, std::int64_t row, Rows b, std::span<Index> columns) {
    constexpr std::int64_t kGroupsScannedPerEntry = 16;
    Word* __restrict bitmap = bitmap_;
    Word* __restrict summary = summary_;
    Index least = std::numeric_limits<Index>::max(), most = 0;
    forEachRun(a, row, b, [&](Index first, Index end) {
      if (first == end)
        return;
      least = std::min(least, b.word(first));
      most = std::max(most, b.word(end - 1));
      for (Index place = first; place < end; ++place) {
        const Index word = b.word(place);
        bitmap[word] |= b.bits(place);
        summary[word >> kWordShift] |= bitOf(word);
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
    forEachRun(a, row, b, [&](Index first, Index end) {
      for (Index place = first; place < end; ++place)
        next = takeGroup(b.word(place) >> kWordShift, next);
    });
    std::ranges::sort(columns);
  }

private:
  /// Moves the columns under one word of the summary to `next`.
  Index* takeGroup(Index group, Index* next) {
    for (Word words = std::exchange(summary_[group], 0); words != 0; words &= words - 1) {
      const Index word = (group << kWordShift) + std::countr_zero(words);
      Word bits = std::exchange(bitmap_[word], 0);
      do
        *next++ = (word << kWordShift) + std::countr_zero(bits);
      while ((bits &= bits - 1) != 0);
    }
    return next;
  }

  Word* bitmap_;
  Word* summary_;
};

template <typename Index, typename Rows>
void multiplyRows(const CsrOperand& a, const CsrOperand& b, Rows rows,
                  const UsedColumns<Index>& used, Index* positions, AllocateProduct allocate) {
  const TypedCsr<Index> left = typedCsr<Index>(a);
  ThreadArrays stamped(wordsFor(used.count()) * sizeof(StampedWord));
  forRowPieces(a, b, [&](std::int64_t firstRow, std::int64_t lastRow, int thread) {
    auto* const bitmap = stamped.of<StampedWord>(thread);
    for (std::int64_t row = firstRow; row < lastRow; ++row)
      positions[row + 1] = countRow(left, row, rows, bitmap);
  });

  std::int64_t entries = positions[0] = 0;
  for (std::int64_t row = 1; row <= a.rows; ++row)
    positions[row] = static_cast<Index>(entries += positions[row]);
  auto* columns = address<Index>(allocate(entries).coordinates);
  if (!columns)
    return;

  ThreadArrays bitmaps(RowLister<Index>::bytesFor(used.count()));
  forRowPieces(a, b, [&](std::int64_t firstRow, std::int64_t lastRow, int thread) {
    RowLister<Index> lister(bitmaps.of<Word>(thread), used.count());
    for (std::int64_t row = firstRow; row < lastRow; ++row)
      lister.list(left, row, rows, {columns + positions[row], columns + positions[row + 1]});
    if (used.renumbers())
      for (Index entry = positions[firstRow]; entry < positions[lastRow]; ++entry)
        columns[entry] = used.columnOf(columns[entry]);
  });
}

}  // namespace

ProductProfile CpuSpgemmKernels::multiplyPatterns(Context& context, const CsrOperand& a,
                                                  const CsrOperand& b, DevicePtr positions,
                                                  AllocateProduct allocate) {
  visitIndexType(a, [&]<typename Index>() {
    const UsedColumns<Index> used(b);
    const PlainRows<Index> plain{address<Index>(b.positions), used.numbers()};
    const Packing<Index> packing(plain, a, b);
    if (packing.pays())
      multiplyRows(a, b, packing.rows(), used, address<Index>(positions), allocate);
    else
      multiplyRows(a, b, plain, used, address<Index>(positions), allocate);
  });
  ++context.stats().launches;
  return {};
}

}  // namespace spargo::cpu
