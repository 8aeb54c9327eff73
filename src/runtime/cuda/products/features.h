// What the planner measures of a pattern and knows of the card.
#pragma once

#include <cstdint>

#include "runtime/core/context.h"
#include "runtime/kernels/operands.h"

namespace spargo::cuda {

struct Features {
  std::int64_t rows = 0, columns = 0, entries = 0;
  std::int64_t longestRow = 0;
  /// The entries there would be if each row were as long as the longest of its 32.
  std::int64_t paddedEntries = 0;
  /// The share of entries whose column is near one that the next row has. Near 1 for meshes and
  /// bands; near 0 for random matrices and shuffled graphs.
  double locality = 0;
  /// For a structured grid, the rows from one of its lines to the next; otherwise 0.
  std::int64_t lineLength = 0;
};

/// For 32-bit indices and at least one entry. Measured once a pattern; waits for the device.
Features featuresOf(Context& context, const CsrOperand& matrix);

struct Card {
  std::int64_t multiprocessors = 0;
  std::int64_t cacheBytes = 0;   ///< The second level.
  std::int64_t sharedBytes = 0;  ///< The most that one block can have.
};

Card cardOf(const Context& context);

}  // namespace spargo::cuda
