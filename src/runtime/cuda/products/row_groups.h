// Neighbouring rows merged four at a time, so that a dense row is gathered once for all that use
// it.
#pragma once

#include <cstdint>
#include <memory>

#include "runtime/cuda/products/features.h"

namespace spargo::cuda {

inline constexpr int kGroupRows = 4;

/// A group's columns are the union of its rows'. Each is a word that holds the column, and above it
/// a bit for each row that has an entry there. The values stay where they are.
inline constexpr int kGroupColumnBits = 32 - kGroupRows;

struct alignas(16) RowGroup {
  int firstRow, firstWord, words;
};

/// For 32-bit indices.
class RowGroups {
public:
  /// Null if the rows share too few columns.
  static std::unique_ptr<RowGroups> find(Context& context, const CsrOperand& matrix);

  std::int64_t count() const { return count_; }
  /// RowGroup, in the order in which to run them.
  DevicePtr groups() const { return groups_.get(); }
  DevicePtr words() const { return words_.get(); }

private:
  std::int64_t count_ = 0;
  DeviceMemory groups_, words_;
};

}  // namespace spargo::cuda
