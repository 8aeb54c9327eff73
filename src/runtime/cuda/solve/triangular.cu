// One launch solves a whole triangle. Rows are stored again in the order of their levels, and so
// are the unknowns, which lets neighbouring lanes wait on neighbouring addresses. A warp loads its
// rows while the levels before it are still at work, so that a level costs little more than one
// trip through the cache.

#include <array>

#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/solve/parts.h"
#include "runtime/cuda/solve/waiting.cuh"

namespace spargo::cuda {
namespace {

using structure::IndexOps;
using structure::Indices;

constexpr int kEntriesPerLane = LevelOrder::kEntriesPerLane;
constexpr int kTasksPerTicket = kWaitingThreads / kWarpSize;

/// A warp's rows, which are of one level. A *place* is a row's number in the order of levels.
template <typename Index>
struct alignas(4 * sizeof(Index)) Task {
  Index firstPlace, endPlace;
  /// An unknown that one of those which the warp needs is waiting for, or -1. Until it arrives the
  /// warp watches that address alone, and leaves the cache to the levels that are at work.
  Index gate;
  Index laneBits;
};

/// What follows from the pattern. The entries leave out the diagonal.
struct Schedule {
  Indices rows, starts, neededPlaces, sources;
  DeviceMemory tasks;
  std::int64_t taskCount, levels;
};

struct PackedValues {
  DeviceMemory entries, pivots;
  std::optional<std::uint64_t> version;
};

template <typename Index>
__global__ void measureRows(Rows<Index> rows, bool upper, const Index* order,
                            const std::int64_t* keys, Index* places, Index* lengths, Index* warps) {
  const std::int64_t place = globalThread();
  if (place >= rows.count)
    return;
  places[order[place]] = static_cast<Index>(place);
  lengths[place] = Side<Index>(rows, order[place], upper).length;
  warps[place] = static_cast<Index>(place / (kWarpSize >> keys[place] % LevelOrder::kKeysPerLevel));
}

template <typename Index>
__global__ void listEntries(Rows<Index> rows, bool upper, const Index* order, const Index* places,
                            const Index* starts, const Index* owners, std::int64_t count,
                            Index* neededPlaces, Index* sources, long long* latestNeeded) {
  const std::int64_t entry = globalThread();
  if (entry >= count)
    return;
  const Index place = owners[entry], row = order[place];
  const auto offset = static_cast<Index>(entry - starts[place]);
  sources[entry] = upper ? rows.positions[row + 1] - 1 - offset : rows.positions[row] + offset;
  neededPlaces[entry] = places[rows.columns[sources[entry]]];
  atomicMax(latestNeeded + place, static_cast<long long>(neededPlaces[entry]));
}

template <typename Index>
__global__ void listTasks(const Index* heads, std::int64_t count, Index rowCount,
                          const std::int64_t* keys, const Index* starts,
                          const long long* latestNeeded, Task<Index>* tasks) {
  const std::int64_t task = globalThread();
  if (task >= count)
    return;
  const Index first = heads[task];
  // A long row has better things to do meanwhile.
  const bool isLong = starts[first + 1] - starts[first] > kEntriesPerLane * kWarpSize;
  long long gate = isLong ? -1 : first;
  for (int hop = 0; hop < 2 && gate >= 0; ++hop)
    gate = latestNeeded[gate];
  tasks[task] = {first, task + 1 < count ? heads[task + 1] : rowCount, static_cast<Index>(gate),
                 static_cast<Index>(keys[first] % LevelOrder::kKeysPerLevel)};
}

template <typename Index>
Schedule makeSchedule(Context& context, const CsrOperand& matrix, bool upper) {
  const IndexOps ops(context);
  const auto read = [&](const Indices& array) {
    return address<const Index>(ops.read(array).data);
  };
  const auto write = [&](const Indices& array) { return address<Index>(ops.write(array).data); };
  const auto create = [](std::int64_t count) { return Indices::create(count, sizeof(Index)); };
  const Rows<Index> rows = rowsOf<Index>(matrix);
  const auto order = levelOrderOf(context, matrix, upper);
  const Indices wideKeys = ops.stored(order->keys, sizeof(std::int64_t));
  const auto* keys = address<const std::int64_t>(ops.read(wideKeys).data);

  const Indices places = create(matrix.rows), lengths = create(matrix.rows);
  const Indices warps = create(matrix.rows);
  launch(context, measureRows<Index>, gridOver(matrix.rows), rows, upper, read(order->rows), keys,
         write(places), write(lengths), write(warps));
  const Indices starts = ops.stored(ops.offsets(lengths), sizeof(Index));
  const std::int64_t entries = ops.at(starts, matrix.rows);
  const Indices owners = ops.stored(ops.expand(starts.first(matrix.rows), entries), sizeof(Index));
  const Indices neededPlaces = create(entries), sources = create(entries);
  const DeviceMemory latestNeeded = allocateFilled(context, matrix.rows, sizeof(long long), 0xff);
  launch(context, listEntries<Index>, gridOver(entries), rows, upper, read(order->rows),
         read(places), read(starts), read(owners), entries, write(neededPlaces), write(sources),
         address<long long>(latestNeeded));

  const std::array breaks = {wideKeys, warps};
  const Indices heads = ops.stored(
      ops.select(matrix.rows, ops.compare(breaks, step::Compare::Less | step::Compare::Greater)),
      sizeof(Index));
  DeviceMemory tasks = context.allocate(heads.count * sizeof(Task<Index>));
  launch(context, listTasks<Index>, gridOver(heads.count), read(heads), heads.count, rows.count,
         keys, read(starts), address<const long long>(latestNeeded), address<Task<Index>>(tasks));
  return {order->rows, starts, neededPlaces, sources, std::move(tasks), heads.count, order->levels};
}

template <typename T, typename Index>
__global__ void packPivots(Rows<Index> rows, const Index* order, const T* values, T* pivots) {
  if (globalThread() >= rows.count)
    return;
  const Index place = rows.diagonal(order[globalThread()]);
  pivots[globalThread()] = place < 0 ? T{} : values[place];
}

template <typename T, typename Index>
struct System {
  const Task<Index>* tasks;
  const Index *rows, *starts, *neededPlaces;
  const T *values, *pivots, *rhs;  ///< No pivots for a unit diagonal.
  T *x, *unknowns;                 ///< The latter by column, and then by place.
  std::int64_t rowCount, columns, taskCount;
};

template <typename T, typename Index>
__device__ void solveTask(const System<T, Index>& system, Task<Index> task, std::int64_t column) {
  const int lanes = 1 << task.laneBits, lane = static_cast<int>(threadIdx.x % kWarpSize);
  const std::int64_t place = std::int64_t{task.firstPlace} + (lane >> task.laneBits);
  const bool hasRow = place < task.endPlace, leads = hasRow && (lane & (lanes - 1)) == 0;
  T* unknowns = system.unknowns + column * system.rowCount;
  const std::int64_t end = hasRow ? system.starts[place + 1] : 0;
  std::int64_t entry = hasRow ? system.starts[place] + (lane & (lanes - 1)) : 0;
  const std::int64_t element = leads ? system.rows[place] * system.columns + column : 0;
  const T pivot = leads && system.pivots ? system.pivots[place] : T{};
  T sum = leads ? system.rhs[element] : T{};

  for (Index gate = task.gate; entry < end; entry += kEntriesPerLane * lanes, gate = -1) {
    Index needed[kEntriesPerLane];
    T values[kEntriesPerLane], known[kEntriesPerLane];
#pragma unroll
    for (int i = 0; i < kEntriesPerLane; ++i) {
      const bool exists = entry + i * lanes < end;
      needed[i] = exists ? loadShared(system.neededPlaces + entry + i * lanes) : -1;
      values[i] = exists ? loadShared(system.values + entry + i * lanes) : T{};
      known[i] = T{};
    }
    if (gate >= 0)
      await(unknowns + gate);
    for (bool waits = true; waits;) {
#pragma unroll
      for (int i = 0; i < kEntriesPerLane; ++i)
        if (needed[i] >= 0)
          known[i] = peek(unknowns + needed[i]);
      waits = false;
#pragma unroll
      for (int i = 0; i < kEntriesPerLane; ++i) {
        waits |= isPending(known[i]);
        needed[i] = isPending(known[i]) ? needed[i] : -1;
      }
    }
#pragma unroll
    for (int i = 0; i < kEntriesPerLane; ++i)
      sum = sum - values[i] * known[i];
  }
  sum = sumOfLanes(sum, lanes);
  if (!leads)
    return;
  const T solved = system.pivots ? quotient(sum, pivot) : sum;
  publish(unknowns + place, solved);
  system.x[element] = solved;
}

template <typename T, typename Index>
__global__ void __launch_bounds__(kWaitingThreads)
    solveTriangle(System<T, Index> system, unsigned long long* counter) {
  const std::int64_t count = system.taskCount * system.columns;
  forEachTicket(counter, ceilDiv(count, kTasksPerTicket), [&](std::int64_t ticket) {
    const std::int64_t item = ticket * kTasksPerTicket + threadIdx.x / kWarpSize;
    const std::int64_t task = system.columns == 1 ? item : item / system.columns;
    if (item < count)
      solveTask(system, system.tasks[task], item - task * system.columns);
  });
}

template <typename T, typename Index>
void solveAs(Context& context, const SolveOperands& operands) {
  const CsrOperand& matrix = operands.matrix;
  const bool upper = operands.triangle.upper;
  const auto schedule = matrix.plans->obtain<Schedule>(
      upper, [&] { return makeSchedule<Index>(context, matrix, upper); });
  const IndexOps ops(context);
  const auto read = [&](const Indices& array) {
    return address<const Index>(ops.read(array).data);
  };

  const auto packed =
      matrix.plans->obtain<PackedValues>(2 * static_cast<int>(matrix.type) + upper, [&] {
        return PackedValues{context.allocate(schedule->sources.count * sizeof(T)),
                            context.allocate(matrix.rows * sizeof(T))};
      });
  if (packed->version != matrix.valuesVersion) {
    packed->version.reset();
    ops.forEach(
        schedule->sources.count,
        step::Move{
            packed->entries.get(), matrix.values, sizeof(T), {}, ops.read(schedule->sources)});
    launch(context, packPivots<T, Index>, gridOver(matrix.rows), rowsOf<Index>(matrix),
           read(schedule->rows), address<const T>(matrix.values), address<T>(packed->pivots));
    packed->version = matrix.valuesVersion;
  }

  // The counter has a cache line to itself.
  constexpr std::size_t kCounterBytes = 128;
  const DeviceMemory pending = allocateFilled(
      context, 1, kCounterBytes + matrix.rows * operands.columns * sizeof(T), kPendingByte);
  const System<T, Index> system{
      .tasks = address<const Task<Index>>(schedule->tasks),
      .rows = read(schedule->rows),
      .starts = read(schedule->starts),
      .neededPlaces = read(schedule->neededPlaces),
      .values = address<const T>(packed->entries),
      .pivots = operands.triangle.unitDiagonal ? nullptr : address<const T>(packed->pivots),
      .rhs = address<const T>(operands.rhs),
      .x = address<T>(operands.x),
      .unknowns = address<T>(pending.get().offsetBy(kCounterBytes)),
      .rowCount = matrix.rows,
      .columns = operands.columns,
      .taskCount = schedule->taskCount};
  const std::int64_t tickets = ceilDiv(system.taskCount * system.columns, kTasksPerTicket);
  launch(context, solveTriangle<T, Index>,
         waitingGrid(context, tickets, kLevelsInFlight * tickets / schedule->levels), system,
         address<unsigned long long>(pending));
}

}  // namespace

void solveByLevels(Context& context, const SolveOperands& operands) {
  visitSolveTypes(operands.matrix,
                  [&]<typename T, typename Index>() { solveAs<T, Index>(context, operands); });
}

}  // namespace spargo::cuda
