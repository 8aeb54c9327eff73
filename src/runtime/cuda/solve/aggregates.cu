// Roots are chosen in rounds: an undecided node becomes one if it has the highest rank within two
// steps, and drops out if a root is that near. Ranks are scrambled numbers, so few rounds are
// needed.

#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/solve/parts.h"
#include "runtime/cuda/solve/waiting.cuh"

namespace spargo::cuda {
namespace {

using structure::IndexOps;
using structure::Indices;

using Rank = std::uint32_t;
constexpr Rank kOut = 0, kRoot = ~Rank{0};

template <typename Index>
__global__ void drawRanks(Rows<Index> graph, Rank* ranks) {
  const std::int64_t node = globalThread();
  if (node >= graph.count)
    return;
  auto rank = static_cast<Rank>(node);
  for (int round = 0; round < 3; ++round) {
    rank = (rank + 1) * 0x9e3779b1U;
    rank ^= rank >> 15;
  }
  ranks[node] =
      hasNeighbours(graph, static_cast<Index>(node)) ? min(max(rank, kOut + 1), kRoot - 1) : kOut;
}

template <typename Index>
__device__ Rank highestAround(const Rows<Index>& graph, std::int64_t node, const Rank* ranks) {
  Rank highest = ranks[node];
  for (Index entry = graph.positions[node]; entry < graph.positions[node + 1]; ++entry)
    highest = max(highest, ranks[graph.columns[entry]]);
  return highest;
}

/// Once `near` is a root's rank or that of a node which is out, it stays so.
template <typename Index>
__global__ void spreadRanks(Rows<Index> graph, const Rank* ranks, bool isFirst, Rank* near) {
  const std::int64_t node = globalThread();
  if (node < graph.count && (isFirst || (near[node] != kRoot && near[node] != kOut)))
    near[node] = highestAround(graph, node, ranks);
}

template <typename Index>
__global__ void decideRoots(Rows<Index> graph, const Rank* near, Rank* ranks, int* goesOn) {
  const std::int64_t node = globalThread();
  if (node >= graph.count || ranks[node] == kRoot || ranks[node] == kOut)
    return;
  const Rank highest = highestAround(graph, node, near);
  if (highest == ranks[node])
    ranks[node] = kRoot;
  else if (highest == kRoot)
    ranks[node] = kOut;
  else
    *goesOn = 1;
}

__global__ void flagRoots(const Rank* ranks, std::int64_t count, std::uint8_t* flags) {
  if (globalThread() < count)
    flags[globalThread()] = ranks[globalThread()] == kRoot ? 1 : 0;
}

__global__ void labelRoots(const std::int64_t* rootsBefore, std::int64_t count,
                           std::int64_t* labels) {
  if (const std::int64_t node = globalThread(); node < count)
    labels[node] = rootsBefore[node + 1] > rootsBefore[node] ? rootsBefore[node] : -1;
}

template <typename Index>
__global__ void joinNeighbours(Rows<Index> graph, const std::int64_t* before, std::int64_t* after) {
  if (const std::int64_t node = globalThread(); node < graph.count)
    after[node] =
        before[node] >= 0 ? before[node] : commonestLabel(graph, static_cast<Index>(node), before);
}

template <typename Index>
void aggregateAs(Context& context, const CsrOperand& matrix, std::int64_t* labels) {
  const Rows<Index> graph = rowsOf<Index>(matrix);
  const Grid grid = gridOver(matrix.rows);
  const DeviceMemory rankMemory = context.allocate(2 * matrix.rows * sizeof(Rank));
  Rank *ranks = address<Rank>(rankMemory), *near = ranks + matrix.rows;
  launch(context, drawRanks<Index>, grid, graph, ranks);
  for (bool isFirst = true, goesOn = true; goesOn; isFirst = false) {
    const DeviceMemory flag = allocateFilled(context, 1, sizeof(int), 0);
    launch(context, spreadRanks<Index>, grid, graph, ranks, isFirst, near);
    launch(context, decideRoots<Index>, grid, graph, near, ranks, address<int>(flag));
    goesOn = context.readBack<int>(flag.get()) != 0;
  }

  const IndexOps ops(context);
  const Indices flags = Indices::create(matrix.rows, 1);
  launch(context, flagRoots, grid, ranks, matrix.rows,
         address<std::uint8_t>(ops.write(flags).data));
  const Indices rootsBefore = ops.offsets(flags);
  auto* spare = address<std::int64_t>(ops.read(rootsBefore).data);
  launch(context, labelRoots, grid, spare, matrix.rows, labels);
  launch(context, joinNeighbours<Index>, grid, graph, labels, spare);
  launch(context, joinNeighbours<Index>, grid, graph, spare, labels);
}

}  // namespace

void aggregateAroundRoots(Context& context, const CsrOperand& graph, DevicePtr labels) {
  visitIndexType(graph, [&]<typename Index>() {
    aggregateAs<Index>(context, graph, address<std::int64_t>(labels));
  });
}

}  // namespace spargo::cuda
