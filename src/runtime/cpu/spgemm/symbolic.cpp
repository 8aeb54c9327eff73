// The pattern of a product on the CPU. A row is gathered in a bitmap over the columns, which gives
// its entries in order without a sort.
#include <algorithm>
#include <bit>
#include <cstdint>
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
};

/// The same rows, a word of the bitmap at a time.
template <typename Index>
struct PackedRows {
  const Index* positions;
  const Index* words;
  const Word* masks;

  Index word(Index place) const { return words[place]; }
  Word bits(Index place) const { return masks[place]; }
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

/// One thread's set of columns. It is empty again after `count` or `list`.
template <typename Index>
class ColumnSet {
public:
  static std::size_t bytesFor(Index columns) {
    const std::int64_t words = wordsFor(columns);
    return (words + wordsFor(words)) * sizeof(Word) + (words + 1) * sizeof(Index);
  }

  ColumnSet(Word* zeroed, Index columns)
      : bitmap_(zeroed),
        summary_(bitmap_ + wordsFor(columns)),
        touched_(reinterpret_cast<Index*>(summary_ + wordsFor(wordsFor(columns)))) {}

  template <typename Rows>
  void gather(TypedCsr<Index> a, std::int64_t row, Rows b) {
    Word* __restrict bitmap = bitmap_;
    Index* __restrict touched = touched_;
    std::int64_t count = 0;
    for (Index entry = a.positions[row], end = a.positions[row + 1]; entry < end; ++entry) {
      const Index inner = a.columns[entry];
      for (Index place = b.positions[inner], last = b.positions[inner + 1]; place < last; ++place) {
        // Whether a word is new cannot be predicted, so it is listed without a branch.
        const Index word = b.word(place);
        const Word before = bitmap[word];
        bitmap[word] = before | b.bits(place);
        touched[count] = word;
        count += before == 0;
      }
    }
    touchedCount_ = count;
  }

  Index count() {
    Index count = 0;
    for (const Index word : touched())
      count += std::popcount(std::exchange(bitmap_[word], 0));
    return count;
  }

  void list(Index* columns) {
    sortTouched();
    for (const Index word : touched())
      for (Word bits = std::exchange(bitmap_[word], 0); bits != 0; bits &= bits - 1)
        *columns++ = (word << kWordShift) + std::countr_zero(bits);
  }

private:
  std::span<Index> touched() const { return {touched_, touched_ + touchedCount_}; }

  /// Through a bitmap over the words, unless they are too few for the length of that.
  void sortTouched() {
    constexpr std::int64_t kGroupsScannedPerWord = 16;
    if (touchedCount_ < 2)
      return;
    const auto [least, most] = std::ranges::minmax(touched());
    const Index firstGroup = least >> kWordShift, lastGroup = most >> kWordShift;
    if (lastGroup - firstGroup > kGroupsScannedPerWord * touchedCount_) {
      std::sort(touched_, touched_ + touchedCount_);
      return;
    }
    for (const Index word : touched())
      summary_[word >> kWordShift] |= bitOf(word);
    Index* next = touched_;
    for (Index group = firstGroup; group <= lastGroup; ++group)
      for (Word bits = std::exchange(summary_[group], 0); bits != 0; bits &= bits - 1)
        *next++ = (group << kWordShift) + std::countr_zero(bits);
  }

  Word* bitmap_;
  Word* summary_;
  Index* touched_;  ///< The words of the bitmap that are not zero.
  std::int64_t touchedCount_ = 0;
};

template <typename Index, typename Rows>
void multiplyRows(const CsrOperand& a, const CsrOperand& b, Rows rows,
                  const UsedColumns<Index>& used, Index* positions, AllocateProduct allocate) {
  const TypedCsr<Index> left = typedCsr<Index>(a);
  ThreadArrays scratch(ColumnSet<Index>::bytesFor(used.count()));
  forRowPieces(a, b, [&](std::int64_t firstRow, std::int64_t lastRow, int thread) {
    ColumnSet<Index> set(scratch.of<Word>(thread), used.count());
    for (std::int64_t row = firstRow; row < lastRow; ++row) {
      set.gather(left, row, rows);
      positions[row + 1] = set.count();
    }
  });

  std::int64_t entries = positions[0] = 0;
  for (std::int64_t row = 1; row <= a.rows; ++row)
    positions[row] = static_cast<Index>(entries += positions[row]);
  auto* columns = address<Index>(allocate(entries).coordinates);
  if (!columns)
    return;

  forRowPieces(a, b, [&](std::int64_t firstRow, std::int64_t lastRow, int thread) {
    ColumnSet<Index> set(scratch.of<Word>(thread), used.count());
    for (std::int64_t row = firstRow; row < lastRow; ++row) {
      set.gather(left, row, rows);
      set.list(columns + positions[row]);
    }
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
