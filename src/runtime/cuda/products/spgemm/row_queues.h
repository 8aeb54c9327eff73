// The queues through which rows pass from tier to tier. They are a product's only workspace, and
// serve one chunk of rows at a time.
#pragma once

#include <cstdint>

#include "runtime/core/context.h"
#include "runtime/kernels/operands.h"
#include "support/function_ref.h"

namespace spargo::cuda::spgemm {

struct RowTask {
  std::uint32_t row;  ///< Counted from the chunk's first.
  std::uint32_t segment;
};

struct QueueCounters {
  std::uint32_t light, heaviest, heavy, taken;
};

/// What the count of a product's entries found, over all chunks.
struct Findings {
  std::int64_t entries;
  unsigned long long longestRow;       ///< Only rows above kShortestReportedRow report.
  std::uint32_t lightRows, heavyRows;  ///< Whether there were any.
};
inline constexpr int kShortestReportedRow = 256;

/// One chunk of rows, as kernels see it.
struct RowChunk {
  std::int64_t firstRow;
  std::uint32_t rows;
  int warpProducts;
  QueueCounters* counters;
  /// The rows that threads left to warps, or that bundles left. Null if there can be none.
  std::uint32_t* light;
  /// What warps left to blocks: the heaviest from the front, the others from the back. Null if
  /// they can leave nothing.
  RowTask* heavy;
  std::uint32_t heavyCapacity;
};

/// The products of the mean row, if the first factor meets all rows of the second alike.
double meanProducts(const CsrOperand& a, const CsrOperand& b);

class RowQueues {
public:
  struct Needs {
    bool light, heavy;
    /// The most tasks that cutting rows into segments can add.
    std::int64_t extraTasks = 0;
  };
  /// Makes the chunks shorter until the queues fit the memory that is left.
  RowQueues(Context& context, std::int64_t rows, Needs needs);

  /// Runs `work` on each chunk, with empty queues.
  void forEachChunk(FunctionRef<void(const RowChunk&)> work) const;
  /// Zeroed with the first chunk. Null if no queue is needed.
  DevicePtr findings() const;

private:
  std::size_t bytes() const;

  Context& context_;
  std::int64_t rows_, chunkRows_;
  Needs needs_;
  DeviceMemory memory_;
};

/// For a second pass that starts from the light queue.
void emptyHeavyQueue(Context& context, const RowChunk& chunk);

/// The launch of a warp tier: each block takes runs of consecutive tasks, whose rows of the second
/// factor tend to be the same.
struct WarpLaunch {
  std::int64_t blocks;
  std::uint32_t runLength;
};
/// If `queued`, `tasks` is only an upper bound.
WarpLaunch planWarps(Context& context, std::int64_t tasks, bool queued);

/// The launch of the tier of bundles: each warp takes a run of up to 32 consecutive rows.
struct BundleLaunch {
  std::int64_t blocks;
  int runLength;
  int columnBits;  ///< No column has all of them set.
};
BundleLaunch planBundles(Context& context, const CsrOperand& a, const CsrOperand& b,
                         const RowChunk& chunk);
/// The blocks that share the rows which bundles leave.
std::int64_t smallBlocks(Context& context, const RowChunk& chunk);

/// The blocks of a block tier, which stay and take tasks until there are none.
std::int64_t residentBlocks(Context& context, const RowChunk& chunk, std::size_t sharedBytes);

}  // namespace spargo::cuda::spgemm
