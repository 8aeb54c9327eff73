// SpMV's plan on the CPU. Rows of like lengths are stored side by side, eight to a slice, so that a
// vector works on all eight and only a slice's end is a branch.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/kernels/operands.h"

namespace spargo::cpu {

inline constexpr int kSliceRows = 8;

/// A step of a slice is one entry of each row. A row that has ended has the value zero, and a
/// column that exists.
struct Slice {
  enum class Columns : std::uint8_t {
    Consecutive,  ///< A step stores its first row's column, and each next row has the next.
    Narrow,       ///< 16-bit offsets from `lowestColumn`.
    Wide,
  };

  /// In 16-bit words.
  int wordsPerStep() const {
    return columns == Columns::Consecutive ? 2
           : columns == Columns::Narrow    ? kSliceRows
                                           : 2 * kSliceRows;
  }

  std::uint16_t rows[kSliceRows];  ///< From the window's first, and the longest first.
  std::int32_t steps, lowestColumn;
  Columns columns;
};

/// Consecutive rows, which are sorted by length among themselves.
struct Window {
  std::vector<Slice> slices;
  /// Rows that would only pad a slice. They are read from the matrix.
  std::vector<std::uint16_t> loneRows;
  std::int64_t firstStep = 0, firstWord = 0;
};

/// For 32-bit indices, and f32 or f64.
struct Slices {
  Slices(Context& context, const CsrOperand& a);

  /// Must come before the first product, and again when the values have changed.
  void copyValues(const CsrOperand& a);

  std::int64_t windowRows;
  std::vector<Window> windows;
  DeviceMemory words, values;
};

}  // namespace spargo::cpu
