#include "runtime/cuda/products/spgemm/row_queues.h"

#include <algorithm>
#include <bit>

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

std::int64_t processorsOf(Context& context) {
  return deviceOf(context).properties().multiProcessorCount;
}

}  // namespace

double meanProducts(const CsrOperand& a, const CsrOperand& b) {
  return static_cast<double>(a.entries) / a.rows * b.entries / b.rows;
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

void emptyHeavyQueue(Context& context, const RowChunk& chunk) {
  context.queue().setBytes({std::bit_cast<std::uintptr_t>(&chunk.counters->heaviest)}, 0,
                           sizeof(QueueCounters) - offsetof(QueueCounters, heaviest));
}

WarpLaunch planWarps(Context& context, std::int64_t tasks, bool queued) {
  constexpr std::int64_t kBlocksPerProcessor = 64, kMostTasksPerWarp = 8;
  const std::int64_t enoughBlocks = processorsOf(context) * kBlocksPerProcessor;
  if (queued)
    return {std::min(ceilDiv(tasks, kWarpsPerBlock), enoughBlocks), kWarpsPerBlock};
  const std::int64_t runLength =
      kWarpsPerBlock *
      std::clamp<std::int64_t>(tasks / (enoughBlocks * kWarpsPerBlock), 1, kMostTasksPerWarp);
  return {ceilDiv(tasks, runLength), static_cast<std::uint32_t>(runLength)};
}

BundleLaunch planBundles(Context& context, const CsrOperand& a, const CsrOperand& b,
                         const RowChunk& chunk) {
  // Long runs fill their bundles, and short ones end evenly.
  constexpr double kRunProducts = 1024, kLongestRun = 32, kWarpsPerProcessor = 128;
  const double wanted = std::min(kRunProducts / meanProducts(a, b),
                                 chunk.rows / (kWarpsPerProcessor * processorsOf(context)));
  const auto runLength = static_cast<int>(std::clamp(wanted, 1.0, kLongestRun));
  return {ceilDiv<std::int64_t>(chunk.rows, runLength * kBundleWarps), runLength,
          static_cast<int>(std::bit_width<std::uint64_t>(b.columns))};
}

std::int64_t smallBlocks(Context& context, const RowChunk& chunk) {
  constexpr std::int64_t kBlocksPerProcessor = 48;
  return std::min<std::int64_t>(processorsOf(context) * kBlocksPerProcessor, chunk.rows);
}

std::int64_t residentBlocks(Context& context, const RowChunk& chunk, std::size_t sharedBytes) {
  const cudaDeviceProp& device = deviceOf(context).properties();
  const std::int64_t perProcessor = device.sharedMemPerMultiprocessor / sharedBytes;
  return std::min<std::int64_t>(device.multiProcessorCount * perProcessor, chunk.heavyCapacity);
}

}  // namespace spargo::cuda::spgemm
