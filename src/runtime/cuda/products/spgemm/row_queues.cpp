#include "runtime/cuda/products/spgemm/row_queues.h"

#include <algorithm>

#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/products/spgemm/tiers.h"

namespace spargo::cuda::spgemm {
namespace {

/// At 12 bytes a row, this keeps the queues near 100 MB.
constexpr std::int64_t kLongestChunk = 1 << 23;
constexpr std::int64_t kShortestChunk = 64;

struct Header {
  QueueCounters counters;
  Findings findings;
};

}  // namespace

bool expectsTinyRows(const CsrOperand& a, const CsrOperand& b) {
  const double ways = static_cast<double>(a.entries) / a.rows;
  return a.rows >= kManyRows && ways <= kTinyRowWays &&
         ways * b.entries / b.rows <= kTinyRowProducts;
}

bool expectsShortRows(const CsrOperand& a, const CsrOperand& b) {
  // The means must leave room, since many rows lie above them.
  const double ways = static_cast<double>(a.entries) / a.rows;
  return !a.wideIndices && a.rows >= kManyRows && 2 * ways <= kShortRowWays &&
         2 * ways * b.entries / b.rows <= kShortRowProducts;
}

std::int64_t rowsThatMustBeNear(const CsrOperand& a, const CsrOperand& b) {
  return b.entries > kCachedEntries ? a.rows - 1 : 0;
}

RowQueues::RowQueues(Context& context, std::int64_t rows, Needs needs)
    : context_(context), rows_(rows), chunkRows_(std::min(rows, kLongestChunk)), needs_(needs) {
  while ((needs.light || needs.heavy) && !memory_.get()) {
    try {
      memory_ = context.allocate(bytes());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::OutOfMemory || chunkRows_ <= kShortestChunk)
        throw;
      chunkRows_ = ceilDiv(chunkRows_, 2);
    }
  }
}

std::size_t RowQueues::bytes() const {
  return sizeof(Header) + (needs_.heavy ? chunkRows_ + needs_.extraTasks : 0) * sizeof(RowTask) +
         (needs_.light ? chunkRows_ : 0) * sizeof(std::uint32_t);
}

DevicePtr RowQueues::findings() const {
  return memory_.get() ? memory_.get().offsetBy(offsetof(Header, findings)) : DevicePtr{};
}

void RowQueues::forEachChunk(FunctionRef<void(const RowChunk&)> work) const {
  RowChunk chunk{};
  chunk.warpProducts = rows_ >= kManyRows ? kWarpProductsAmongManyRows : kWarpProductsAmongFewRows;
  chunk.counters = address<QueueCounters>(memory_);
  const DevicePtr queues = memory_.get().offsetBy(sizeof(Header));
  if (needs_.heavy) {
    chunk.heavy = address<RowTask>(queues);
    chunk.heavyCapacity = chunkRows_ + needs_.extraTasks;
  }
  if (needs_.light)
    chunk.light = address<std::uint32_t>(queues.offsetBy(chunk.heavyCapacity * sizeof(RowTask)));

  for (; chunk.firstRow < rows_; chunk.firstRow += chunkRows_) {
    chunk.rows = std::min(chunkRows_, rows_ - chunk.firstRow);
    if (chunk.counters)
      context_.queue().setBytes(memory_.get(), 0,
                                chunk.firstRow == 0 ? sizeof(Header) : sizeof(QueueCounters));
    work(chunk);
  }
}

WarpLaunch planWarps(Context& context, std::int64_t tasks, bool queued) {
  constexpr std::int64_t kBlocksPerProcessor = 64, kMostTasksPerWarp = 8;
  const std::int64_t enoughBlocks =
      deviceOf(context).properties().multiProcessorCount * kBlocksPerProcessor;
  if (queued)
    return {std::min(ceilDiv(tasks, kWarpsPerBlock), enoughBlocks), kWarpsPerBlock};
  const std::int64_t runLength =
      kWarpsPerBlock *
      std::clamp<std::int64_t>(tasks / (enoughBlocks * kWarpsPerBlock), 1, kMostTasksPerWarp);
  return {ceilDiv(tasks, runLength), static_cast<std::uint32_t>(runLength)};
}

std::int64_t residentBlocks(Context& context, const RowChunk& chunk, std::size_t sharedBytes) {
  const cudaDeviceProp& device = deviceOf(context).properties();
  const std::int64_t perProcessor = device.sharedMemPerMultiprocessor / sharedBytes;
  return std::min<std::int64_t>(device.multiProcessorCount * perProcessor, chunk.heavyCapacity);
}

}  // namespace spargo::cuda::spgemm
