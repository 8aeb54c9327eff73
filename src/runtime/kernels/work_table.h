// The split of a pattern that SpMM and SDDMM use, for kernels that fold partial results afterwards.
#pragma once

#include <cstdint>

#include "runtime/core/stream.h"
#include "spargo/abi_kernels.h"

namespace spargo {

/// A row of either table, with the fields of spargo/abi_kernels.h.
template <typename Index>
struct alignas(kSpargoTableFields * sizeof(Index)) WorkItem {
  Index row, begin, end, slot;
};

struct WorkTable {
  /// Entries of one row each. A piece that is not all of its row has a slot for its partial result.
  DeviceMemory pieces;
  /// The rows that have several pieces, each with the range of their slots.
  DeviceMemory cuts;
  std::int64_t pieceCount = 0, cutCount = 0, slotCount = 0;
};

}  // namespace spargo
