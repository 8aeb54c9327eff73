// How SpMM and SDDMM share out a matrix: a team of 8 lanes takes a piece of one row.
#pragma once

#include <cstdint>

#include "runtime/core/context.h"
#include "runtime/kernels/operands.h"

namespace spargo::cuda {

inline constexpr int kTeamLanes = 8;
inline constexpr int kTeamsPerBlock = 32;

/// An unused place in the list has all bits set.
template <typename Index>
struct alignas(16) Piece {
  /// A span for a row that takes several whole blocks.
  static constexpr int kManyBlocks = 2 * kTeamsPerBlock;

  Index row, firstEntry;
  int length;
  /// How many pieces the row has: a power of two, and they start at a multiple of it.
  int span;
};

/// The blocks that share a row.
struct RowBlocks {
  int first, count;
};

/// A list of pieces: those of long rows first, and then the other rows, sorted by length within
/// windows so that the teams of a warp finish together. Making it takes two small launches and does
/// not wait for the device.
class Pieces {
public:
  /// Covers the entries from `firstColumn` up to `endColumn`, in pieces of at most `length`.
  /// Takes the rows in `order`, as int32_t, unless that is null.
  Pieces(Context& context, const CsrOperand& matrix, int length, std::int64_t firstColumn,
         std::int64_t endColumn, DevicePtr order = {});

  /// Replaces the bounds below by the true counts. Waits for the device.
  void tighten(Context& context);

  /// Then the list and the pattern are complete, and a kernel may read them before its turn.
  bool isTight() const { return !counts_.get(); }

  std::int64_t blocks() const { return blocks_; }
  /// How many of the first blocks share their row with others.
  std::int64_t sharingBlocks() const { return sharingBlocks_; }
  DevicePtr pieces() const { return pieces_.get(); }
  /// RowBlocks for each sharing block.
  DevicePtr rowBlocks() const { return rowBlocks_.get(); }

private:
  std::int64_t rows_, blocks_, sharingBlocks_;
  DeviceMemory pieces_, rowBlocks_;
  DeviceMemory counts_;  ///< Until the list is tight.
};

}  // namespace spargo::cuda
