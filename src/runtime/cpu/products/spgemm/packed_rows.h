// The rows of a product's second factor, as words of a bitmap over the columns.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

#include "runtime/cpu/products/spgemm/rows.h"
#include "support/parallel.h"

namespace spargo::cpu {

using Word = std::uint64_t;
inline constexpr int kWordShift = 6;

inline Word bitOf(std::int64_t place) { return Word{1} << (place & 63); }
inline std::int64_t wordsFor(std::int64_t bits) { return (bits >> kWordShift) + 1; }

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
    constexpr std::int64_t kGrain = 2048;
    constexpr double kLeastStepsSavedPerEntry = 4, kLeastShareSaved = 0.4;
    const auto startsWord = [plain](Index first, Index place) {
      return place == first || plain.word(place) != plain.word(place - 1);
    };
    const auto wordsOf = [&](std::int64_t row) {
      Index count = 0;
      for (Index place = plain.positions[row]; place < plain.positions[row + 1]; ++place)
        count += startsWord(plain.positions[row], place);
      return count;
    };
    const double products = estimateProducts(a, b), saved = products - estimateSum(a, wordsOf);
    if (saved < kLeastStepsSavedPerEntry * b.entries || saved < kLeastShareSaved * products)
      return;
    positions_.assign(b.rows + 1, 0);
    parallelFor(b.rows, kGrain, [&](std::int64_t firstRow, std::int64_t lastRow) {
      for (std::int64_t row = firstRow; row < lastRow; ++row)
        positions_[row + 1] = wordsOf(row);
    });
    std::partial_sum(positions_.begin(), positions_.end(), positions_.begin());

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

}  // namespace spargo::cpu
