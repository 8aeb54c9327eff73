// Label propagation on a sample of the graph: each node takes the commonest label among its
// neighbours, for a few rounds. The clusters are the nodes of a coarser graph, whose own order says
// in which order they follow each other.
#include <bit>

#include "runtime/cuda/products/lanes.cuh"
#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/products/row_order.h"
#include "runtime/kernels/structure.h"

namespace spargo::cuda {
namespace {

/// A graph is this many neighbours for each node, with -1 for none.
constexpr int kNeighbours = 16;

__device__ unsigned mix(unsigned a, unsigned b) {
  unsigned hash = (a * 0x9e3779b1U ^ b) * 0x85ebca6bU;
  hash = (hash ^ hash >> 15) * 0xc2b2ae35U;
  return hash ^ hash >> 13;
}

/// A thread's node, and which of its neighbours the thread looks at.
struct Link {
  __device__ Link()
      : index(globalThread()),
        node(static_cast<int>(index / kNeighbours)),
        slot(static_cast<int>(index % kNeighbours)) {}

  std::int64_t index;
  int node, slot;
};

__global__ void sampleColumns(CsrArrays<void, int> a, int* graph) {
  const Link link;
  if (link.node >= a.rows)
    return;
  const int begin = a.positions[link.node];
  const std::int64_t length = a.positions[link.node + 1] - begin;
  const std::int64_t entry = length > kNeighbours ? link.slot * length / kNeighbours : link.slot;
  graph[link.index] = entry < length ? a.coordinates[begin + entry] : -1;
}

/// Where columns are not rows, each stands for one of the rows that have it: any will do.
__global__ void claimColumns(const int* graph, int nodes, int* owners) {
  if (const Link link; link.node < nodes && graph[link.index] >= 0)
    owners[graph[link.index]] = link.node;
}

__global__ void linkToOwners(int* graph, int nodes, const int* owners) {
  if (const Link link; link.node < nodes && graph[link.index] >= 0)
    graph[link.index] = owners[graph[link.index]];
}

__global__ void countUp(int* numbers, int count) {
  if (const std::int64_t i = globalThread(); i < count)
    numbers[i] = static_cast<int>(i);
}

/// In place, so a label may travel several steps in a round. Ties fall at random: a fixed rank
/// would let one label flood the graph.
__global__ void adoptLabels(const int* graph, int nodes, int round, int* labels) {
  const Link link;
  const int neighbour = link.node < nodes ? loadOnce(graph + link.index) : -1;
  const int label = neighbour >= 0 ? loadFromOtherBlock(labels + neighbour) : -1;
  const unsigned ownHalf = 0xffffU << (threadIdx.x & kNeighbours);
  const unsigned votes = __popc(__match_any_sync(kWholeWarp, label) & ownHalf);
  const unsigned luck = mix(label, mix(link.node, round)) >> 12;
  const unsigned score = label < 0 ? 0 : votes << 24 | luck << 4 | link.slot;
  unsigned best = score;
#pragma unroll
  for (int distance = 1; distance < kNeighbours; distance *= 2)
    best = max(best, valueOfPartner(best, distance));
  if (label >= 0 && score == best)
    labels[link.node] = label;
}

__global__ void markLabels(const int* labels, int nodes, std::int64_t* isUsed) {
  if (const std::int64_t node = globalThread(); node < nodes && isUsed[labels[node]] == 0)
    isUsed[labels[node]] = 1;
}

/// Each link between two clusters takes a random slot of the coarse graph, and the last one stays.
__global__ void linkClusters(const int* graph, int nodes, const int* clusters, int* coarse) {
  const Link link;
  if (link.node >= nodes || graph[link.index] < 0)
    return;
  const int own = clusters[link.node], other = clusters[graph[link.index]];
  if (own != other)
    coarse[std::int64_t{own} * kNeighbours + mix(link.node, link.slot) % kNeighbours] = other;
}

Grid overLinks(int nodes) { return gridOver(std::int64_t{nodes} * kNeighbours); }

DeviceMemory sampleGraph(Context& context, const CsrOperand& matrix) {
  const auto nodes = static_cast<int>(matrix.rows);
  DeviceMemory graph = context.allocate(matrix.rows * kNeighbours * sizeof(int));
  launch(context, sampleColumns, overLinks(nodes), CsrArrays<void, int>(matrix),
         address<int>(graph));
  if (matrix.rows != matrix.columns) {
    const DeviceMemory owners = context.allocate(matrix.columns * sizeof(int));
    launch(context, claimColumns, overLinks(nodes), address<int>(graph), nodes,
           address<int>(owners));
    launch(context, linkToOwners, overLinks(nodes), address<int>(graph), nodes,
           address<int>(owners));
  }
  return graph;
}

/// Turns `labels`, which start as the nodes' own numbers, into those of clusters. Returns how many
/// there are.
int findClusters(Context& context, DevicePtr graph, int nodes, DevicePtr labels) {
  constexpr int kRounds = 6;
  for (int round = 0; round < kRounds; ++round)
    launch(context, adoptLabels, overLinks(nodes), address<int>(graph), nodes, round,
           address<int>(labels));
  const DeviceMemory numbers = allocateFilled(context, nodes + 1, sizeof(std::int64_t), 0);
  launch(context, markLabels, gridOver(nodes), address<int>(labels), nodes,
         address<std::int64_t>(numbers));
  auto& structure = context.device().kernels<StructureKernels>();
  structure.scan(context, numbers.get(), nodes + 1);
  structure.forEach(context, nodes, step::Gather{{labels, 4}, {numbers.get(), 8}, {labels, 4}});
  return static_cast<int>(
      context.readBack<std::int64_t>(numbers.get().offsetBy(nodes * sizeof(std::int64_t))));
}

DeviceMemory orderNodes(Context& context, DevicePtr graph, int nodes, int levels) {
  const std::size_t bytes = nodes * sizeof(int);
  const DeviceMemory numbers = context.allocate(bytes), keys = context.allocate(bytes);
  launch(context, countUp, gridOver(nodes), address<int>(numbers), nodes);
  context.queue().copy(keys.get(), numbers.get(), bytes);
  const int clusters = findClusters(context, graph, nodes, keys.get());

  auto& structure = context.device().kernels<StructureKernels>();
  if (levels > 1 && clusters > kNeighbours && clusters < nodes) {
    const DeviceMemory coarse = allocateFilled(context, clusters, kNeighbours * sizeof(int), 0xff);
    launch(context, linkClusters, overLinks(nodes), address<int>(graph), nodes, address<int>(keys),
           address<int>(coarse));
    const DeviceMemory order = orderNodes(context, coarse.get(), clusters, levels - 1);
    const DeviceMemory ranks = context.allocate(order.bytes());
    structure.forEach(context, clusters,
                      step::Move{ranks.get(), numbers.get(), sizeof(int), {order.get(), 4}});
    structure.forEach(context, nodes,
                      step::Gather{{keys.get(), 4}, {ranks.get(), 4}, {keys.get(), 4}});
  }
  const DeviceMemory sortedKeys = context.allocate(bytes);
  DeviceMemory order = context.allocate(bytes);
  structure.sort(context, {sortedKeys.get(), order.get()}, {keys.get(), numbers.get()}, nodes,
                 std::bit_width<unsigned>(clusters), false);
  return order;
}

}  // namespace

std::shared_ptr<const RowOrder> clusteredRows(Context& context, const CsrOperand& matrix) {
  // Each level joins ten nodes or more, so the last one's clusters outgrow any first-level cache.
  constexpr int kLevels = 3;
  return matrix.plans->obtain<RowOrder>(0, [&] {
    const DeviceMemory graph = sampleGraph(context, matrix);
    return RowOrder{orderNodes(context, graph.get(), static_cast<int>(matrix.rows), kLevels)};
  });
}

}  // namespace spargo::cuda
