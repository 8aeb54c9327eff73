// Neighbouring rows merged a few at a time, so that a dense row is gathered once for all that use
// it.
#pragma once

#include <cstdint>
#include <memory>

#include "runtime/cuda/products/features.h"

namespace spargo::cuda {

/// A group's columns are the union of its rows'. Each is a word that holds the column, and above it
/// a bit for each row that has an entry there. The values stay where they are.
struct GroupShape {
  int rows;
  int perBlock;
  int wordsAtOnce;  ///< A group's words are padded with zeros to a multiple of this.

  constexpr int columnBits() const { return 32 - rows; }
};

/// For a team of lanes, and for a warp's tensor cores.
inline constexpr GroupShape kTeamGroups{4, 32, 1}, kTallGroups{8, 4, 16};

inline constexpr int kGroupRows = kTeamGroups.rows, kGroupColumnBits = kTeamGroups.columnBits();

struct alignas(16) RowGroup {
  int firstRow, firstWord, words;
};

/// For 32-bit indices.
class RowGroups {
public:
  /// Null if the rows share too few columns.
  static std::unique_ptr<RowGroups> find(Context& context, const CsrOperand& matrix,
                                         GroupShape shape);

  bool areTall() const { return areTall_; }
  /// How many suit a block of the SpMM.
  int perBlock() const { return perBlock_; }
  std::int64_t count() const { return count_; }
  /// RowGroup, in the order in which to run them.
  DevicePtr groups() const { return groups_.get(); }
  DevicePtr words() const { return words_.get(); }

private:
  bool areTall_ = false;
  int perBlock_ = 0;
  std::int64_t count_ = 0;
  DeviceMemory groups_, words_;
};

}  // namespace spargo::cuda
