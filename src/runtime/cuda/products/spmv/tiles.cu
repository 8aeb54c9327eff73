#include "runtime/cuda/overlapped_launch.cuh"
#include "runtime/cuda/products/spmv/tiles.cuh"

namespace spargo::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kEntriesPerThread = kLargestTile / kThreads;

/// Row r takes the work numbered r + positions[r] to r + positions[r + 1]: its entries, then
/// itself.
template <typename Index>
__global__ void findEdges(CsrArrays<void, Index> a, TileSize size, std::int64_t count,
                          TileArrays<Index> tiles) {
  const std::int64_t tile = globalThread();
  if (tile > count)
    return;
  const std::int64_t step = size.usual, work = tile * step;
  const auto workBefore = [&](Index row) { return std::int64_t{row} + a.positions[row]; };
  const Index row =
      partitionPoint(Index{0}, a.rows, [&](Index other) { return workBefore(other + 1) <= work; });
  TileEdge<Index> edge{row, a.positions[row], 0, 0};
  if (row < a.rows && work > workBefore(row) &&
      a.positions[row + 1] - edge.entry > size.longestUncutRow)
    edge = {row, static_cast<Index>(work - row), static_cast<int>(workBefore(row) / step),
            static_cast<int>((workBefore(row + 1) - 1) / step)};
  tiles.edges[tile] = edge;
  if (tile < count)
    tiles.arrivals[tile] = 0;
}

/// All loads of a step are issued before the first is used.
template <typename T, typename Index>
__device__ void multiplyEntries(const CsrArrays<T, Index>& a, const Tile<Index>& tile, const T* x,
                                const TypedSpec<SumOf<T>>& spec, SumOf<T>* products) {
  const Index* coordinates = a.coordinates + tile.start.entry + threadIdx.x;
  const T* ownValues = a.values + tile.start.entry + threadIdx.x;
  const int left = tile.entries() - static_cast<int>(threadIdx.x);
  Index columns[kEntriesPerThread];
  T values[kEntriesPerThread], gathered[kEntriesPerThread];
#pragma unroll
  for (int i = 0; i < kEntriesPerThread; ++i)
    columns[i] = i * kThreads < left ? loadOnce(coordinates + i * kThreads) : 0;
  awaitEarlierKernels();
#pragma unroll
  for (int i = 0; i < kEntriesPerThread; ++i)
    values[i] = i * kThreads < left ? loadOnce(ownValues + i * kThreads) : T{};
#pragma unroll
  for (int i = 0; i < kEntriesPerThread; ++i)
    gathered[i] = i * kThreads < left ? loadInOrder(x + columns[i]) : T{};
  if (!spec.hasScales) {
#pragma unroll
    for (int i = 0; i < kEntriesPerThread; ++i)
      products[threadIdx.x + i * kThreads] = widenedProduct(values[i], gathered[i]);
    return;
  }
#pragma unroll
  for (int i = 0; i < kEntriesPerThread; ++i)
    products[threadIdx.x + i * kThreads] =
        widenedProduct(spec.scaleA(values[i]), spec.scaleB(gathered[i]));
}

template <typename Sum>
__device__ Sum sumRange(const Sum* products, int2 range, int lanes) {
  Sum sum{};
#pragma unroll 2
  for (int entry = range.x + (threadIdx.x & (lanes - 1)); entry < range.y; entry += lanes)
    sum += products[entry];
  return sumOfLanes(sum, lanes);
}

/// Multiplies the tile's entries into shared memory, whatever their rows, and then sums each row
/// with as many lanes as the tile can spare. A row too long for those gets its whole warp.
template <typename T, typename Index>
__global__ __launch_bounds__(kThreads) void multiplyTiles(CsrArrays<T, Index> a,
                                                          TileArrays<Index> tiles, const T* x,
                                                          SpmvOutput<SumOf<T>> y,
                                                          bool edgesAreReady) {
  using Sum = SumOf<T>;
  constexpr int kMostEntriesPerLane = 24;
  __shared__ Sum products[kThreads * kEntriesPerThread], cut[2];
  if (!edgesAreReady)
    awaitEarlierKernels();
  const Tile<Index> tile(tiles);
  const int rows = tile.rows();
  const int laneBits = min(max(__clz(max(rows - 1, 1)) - __clz(kThreads - 1), 0), 5);
  const int lanes = 1 << laneBits, ownRow = threadIdx.x >> laneBits, step = kThreads >> laneBits;
  const bool leads = (threadIdx.x & (lanes - 1)) == 0;

  int2 next = tile.range(a.positions, ownRow);
  multiplyEntries(a, tile, x, y.spec, products);
  __syncthreads();

  Sum terms{};
  for (int row = ownRow; row - ownRow < rows; row += step) {
    const int2 range = next;
    next = tile.range(a.positions, row + step);
    const bool isLong = range.y - range.x > kMostEntriesPerLane * lanes;
    Sum sum = sumRange(products, isLong ? int2{0, 0} : range, lanes);
    for (unsigned left = __ballot_sync(kWholeWarp, isLong && leads); left != 0; left &= left - 1) {
      const int owner = __ffs(left) - 1;
      const Sum total = sumRange(products, valueOfLane(range, owner), kWarpSize);
      if (threadIdx.x % kWarpSize == owner)
        sum = total;
    }
    if (leads && row < rows)
      terms += tile.store(row, sum, cut, y);
  }
  tile.finish(tiles, cut, y, terms);
}

template <typename Sum>
__global__ void storeSums(Sum* y, const Sum* sums, std::int64_t count, TypedSpec<Sum> spec) {
  if (const std::int64_t i = globalThread(); i < count)
    spec.store(y[i], sums[i]);
}

template <typename T>
__global__ __launch_bounds__(kThreads) void scatterTiles(CsrArrays<T, int> a, TileArrays<int> tiles,
                                                         const T* x, SumOf<T>* sums,
                                                         TypedSpec<SumOf<T>> spec) {
  const Tile<int> tile(tiles);
  const int lastRow = tile.start.row + tile.rows() - 1;
#pragma unroll 4
  for (int entry = tile.start.entry + threadIdx.x; entry < tile.end.entry; entry += kThreads) {
    const int column = loadOnce(a.coordinates + entry);
    const T value = loadOnce(a.values + entry);
    const int row = rowOfEntry(a.positions, tile.start.row, lastRow, entry);
    atomicAdd(sums + column, widenedProduct(spec.scaleA(value), spec.scaleB(x[row])));
  }
}

}  // namespace

Tiles::Tiles(Context& context, const CsrOperand& a, TileSize size)
    : count_(ceilDiv(a.rows + a.entries, size.usual)) {
  visitIndexType(a, [&]<typename Index>() {
    memory_ = context.allocate((count_ + 1) *
                               (sizeof(TileEdge<Index>) + sizeof(CutSums) + sizeof(unsigned)));
    launch(context, findEdges<Index>, gridOver(count_ + 1, 64), CsrArrays<void, Index>(a), size,
           count_, arrays<Index>());
  });
}

void Tiles::multiply(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                     const ProductSpec& spec) const {
  visitTypes(a.type, a, [&]<typename T, typename Index>() {
    launch(context, multiplyTiles<T, Index>, overlapped(context, {count_, kThreads}),
           CsrArrays<T, Index>(a), arrays<Index>(), address<const T>(x),
           SpmvOutput<SumOf<T>>(context, y, spec, 2 * count_), wereAwaited_);
  });
  wereAwaited_ = true;
}

void Tiles::multiplyTransposed(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                               const ProductSpec& spec) const {
  visitTunedType(a.type, [&]<typename T>() {
    using Sum = SumOf<T>;
    // Alpha belongs to a whole sum: a single term times alpha might overflow.
    const bool addsToY = spec.readsOutput && spec.alpha.isOne() && spec.beta.isOne();
    const std::size_t bytes = a.columns * sizeof(Sum);
    const DeviceMemory apart = context.allocate(spec.readsOutput && !addsToY ? bytes : 0);
    const DevicePtr sums = apart.get() ? apart.get() : y;
    if (!addsToY)
      context.queue().setBytes(sums, 0, bytes);
    launch(context, scatterTiles<T>, {count_, kThreads}, CsrArrays<T, int>(a), arrays<int>(),
           address<const T>(x), address<Sum>(sums), TypedSpec<Sum>(spec));
    if (sums != y || !spec.alpha.isOne())
      launch(context, storeSums<Sum>, gridOver(a.columns), address<Sum>(y),
             address<const Sum>(sums), a.columns, TypedSpec<Sum>(spec));
  });
}

}  // namespace spargo::cuda
