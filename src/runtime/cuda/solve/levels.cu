// Levels and colours. Each is a row's label that follows from the labels of the rows it needs.

#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/solve/parts.h"
#include "runtime/cuda/solve/waiting.cuh"

namespace spargo::cuda {
namespace {

using structure::IndexOps;
using structure::Indices;

enum class Label { Level, Colour };

/// What a row has seen: the level above the highest, or a bit for each of 64 colours.
template <Label kLabel>
struct Seen {
  __device__ void add(std::int64_t label) {
    if constexpr (kLabel == Label::Level)
      state = max(state, static_cast<unsigned long long>(label) + 1);
    else if (label >= firstColour && label < firstColour + 64)
      state |= 1ULL << (label - firstColour);
  }

  template <typename Index>
  __device__ std::int64_t label(const Side<Index>& side, const Index* columns,
                                const std::int64_t* labels) {
    if constexpr (kLabel == Label::Colour) {
      while (~state == 0) {
        *this = {0, firstColour + 64};
        for (Index i = 0; i < side.length; ++i)
          add(await(labels + columns[side[i]]));
      }
      return firstColour + __ffsll(static_cast<long long>(~state)) - 1;
    } else {
      return static_cast<std::int64_t>(state);
    }
  }

  unsigned long long state = 0;
  std::int64_t firstColour = 0;
};

/// A thread takes a row. Labels from its own warp come by shuffle, which is many times faster than
/// through memory, and neighbouring rows often form long chains.
template <Label kLabel, typename Index>
__global__ void labelRows(Rows<Index> rows, bool upper, std::int64_t* labels,
                          unsigned long long* counter) {
  constexpr int kPeeks = 4;
  const int lane = static_cast<int>(threadIdx.x % kWarpSize);
  forEachTicket(counter, ceilDiv<std::int64_t>(rows.count, kWaitingThreads), [&](auto ticket) {
    const std::int64_t step = ticket * kWaitingThreads + threadIdx.x;
    bool done = step >= rows.count;
    const auto row = static_cast<Index>(done ? 0 : upper ? rows.count - 1 - step : step);
    const Side<Index> side(rows, row, upper);
    Index next = 0, far = done ? 0 : side.length;
    unsigned neededLanes = 0;
    for (; far > 0; --far) {
      const Index distance = (row - rows.columns[side[far - 1]]) * side.step;
      if (distance > lane)
        break;
      neededLanes |= 1U << (lane - distance);
    }
    const unsigned neededByAny = __reduce_or_sync(kWholeWarp, neededLanes);

    Seen<kLabel> seen;
    std::int64_t label = 0;
    for (unsigned finished = __ballot_sync(kWholeWarp, done); finished != kWholeWarp;) {
      std::int64_t found[kPeeks];
#pragma unroll
      for (int i = 0; i < kPeeks; ++i)
        found[i] = i < far - next ? peek(labels + rows.columns[side[next + i]]) : -1;
#pragma unroll
      for (int i = 0; i < kPeeks && found[i] >= 0; ++i, ++next)
        seen.add(found[i]);

      for (unsigned fresh = 1; fresh != 0; finished |= fresh) {
        const bool ready = !done && next == far && (neededLanes & ~finished) == 0;
        if (ready)
          publish(labels + row, label = seen.label(side, rows.columns, labels));
        done |= ready;
        fresh = __ballot_sync(kWholeWarp, ready);
        for (unsigned left = fresh & neededByAny; left != 0; left &= left - 1) {
          const int source = __ffs(static_cast<int>(left)) - 1;
          const std::int64_t given = valueOfLane(label, source);
          if ((neededLanes >> source & 1) != 0)
            seen.add(given);
        }
      }
    }
  });
}

template <Label kLabel, typename Index>
void label(Context& context, const CsrOperand& matrix, bool upper, DevicePtr labels) {
  context.queue().setBytes(labels, kPendingByte, matrix.rows * sizeof(std::int64_t));
  const DeviceMemory counter = allocateFilled(context, 1, sizeof(std::int64_t), kPendingByte);
  const std::int64_t tickets = ceilDiv(matrix.rows, kWaitingThreads);
  // On a full card the warps that wait crowd out the few that can work.
  const cudaDeviceProp& card = deviceOf(context).properties();
  const int blocks =
      card.multiProcessorCount * (card.maxThreadsPerMultiProcessor / 2 / kWaitingThreads);
  launch(context, labelRows<kLabel, Index>, waitingGrid(context, tickets, blocks),
         rowsOf<Index>(matrix), upper, address<std::int64_t>(labels),
         address<unsigned long long>(counter));
}

template <typename Index>
__global__ void turnLevelsIntoKeys(Rows<Index> rows, bool upper, std::int64_t* levels,
                                   unsigned long long* highest) {
  const std::int64_t row = globalThread();
  if (row >= rows.count)
    return;
  const Index length = Side<Index>(rows, static_cast<Index>(row), upper).length;
  int laneBits = 0;
  while ((1 << laneBits) < kWarpSize && (LevelOrder::kEntriesPerLane << laneBits) < length)
    ++laneBits;
  const auto level = static_cast<unsigned long long>(levels[row]);
  if (level > peek(highest))
    atomicMax(highest, level);
  levels[row] = levels[row] * LevelOrder::kKeysPerLevel + laneBits;
}

template <typename Index>
LevelOrder orderByLevel(Context& context, const CsrOperand& matrix, bool upper) {
  const IndexOps ops(context);
  const Indices keys = Indices::create(matrix.rows, sizeof(std::int64_t));
  const DevicePtr labels = ops.write(keys).data;
  label<Label::Level, Index>(context, matrix, upper, labels);
  const DeviceMemory highest = allocateFilled(context, 1, sizeof(std::int64_t), 0);
  launch(context, turnLevelsIntoKeys<Index>, gridOver(matrix.rows), rowsOf<Index>(matrix), upper,
         address<std::int64_t>(labels), address<unsigned long long>(highest));
  const std::int64_t levels = context.readBack<std::int64_t>(highest.get()) + 1;
  const IndexOps::Sorted sorted =
      ops.sort(keys, levels * LevelOrder::kKeysPerLevel, Indices::iota(matrix.rows));
  return {ops.stored(sorted.payload, sizeof(Index)), sorted.keys, levels};
}

}  // namespace

std::shared_ptr<const LevelOrder> levelOrderOf(Context& context, const CsrOperand& matrix,
                                               bool upper) {
  return matrix.plans->obtain<LevelOrder>(upper, [&] {
    return matrix.wideIndices ? orderByLevel<std::int64_t>(context, matrix, upper)
                              : orderByLevel<std::int32_t>(context, matrix, upper);
  });
}

void colourInOrder(Context& context, const CsrOperand& graph, DevicePtr labels) {
  visitIndexType(graph, [&]<typename Index>() {
    label<Label::Colour, Index>(context, graph, /*upper=*/false, labels);
  });
}

}  // namespace spargo::cuda
