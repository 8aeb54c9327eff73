// Tiles as kernels see them, and the way a row that is cut between tiles gets its sum.
#pragma once

#include "runtime/cuda/products/finishing.cuh"
#include "runtime/cuda/products/spmv/tiles.h"

namespace spargo::cuda {

/// Where one tile ends and the next begins.
template <typename Index>
struct alignas(16) TileEdge {
  Index row, entry;
  int firstTile, lastTile;  ///< The tiles that share `row`, if the edge cuts it; otherwise equal.

  __device__ bool cutsRow() const { return firstTile != lastTile; }
};

/// A tile's parts of the rows that its two edges cut. Each has room for any sum type.
struct CutSums {
  uint4 ofEndingRow, ofUnfinishedRow;
};

template <typename Index>
struct TileArrays {
  TileEdge<Index>* edges;  ///< One more than there are tiles.
  CutSums* cutSums;
  unsigned* arrivals;  ///< For each cut row, at its first tile. Zero between launches.
};

template <typename Index>
TileArrays<Index> Tiles::arrays() const {
  auto* edges = address<TileEdge<Index>>(memory_);
  auto* cutSums = reinterpret_cast<CutSums*>(edges + count_ + 1);
  return {edges, cutSums, reinterpret_cast<unsigned*>(cutSums + count_)};
}

/// One block's tile. Rows and entries are numbered from the tile's first.
template <typename Index>
class Tile {
public:
  __device__ explicit Tile(const TileArrays<Index>& tiles, int index = blockIdx.x)
      : start(tiles.edges[index]), end(tiles.edges[index + 1]) {}

  /// Counts a last row that goes on in the next tile.
  __device__ int rows() const { return static_cast<int>(end.row - start.row) + end.cutsRow(); }
  __device__ int entries() const { return static_cast<int>(end.entry - start.entry); }

  /// The row's entries within this tile, from x up to y.
  __device__ int2 range(const Index* positions, int row) const {
    if (row >= rows())
      return {0, 0};
    const Index* own = positions + start.row + row;
    return {static_cast<int>(max(own[0], start.entry) - start.entry),
            static_cast<int>(min(own[1], end.entry) - start.entry)};
  }

  /// Stores a whole row's sum in y and returns its term of the dot product. Keeps a cut row's in
  /// `cut`, two sums in shared memory.
  template <typename Sum>
  __device__ Sum store(int row, Sum sum, Sum* cut, const SpmvOutput<Sum>& y) const {
    if (start.row + row == end.row)
      cut[1] = sum;
    else if (row == 0 && start.cutsRow())
      cut[0] = sum;
    else
      return y.store(start.row + row, sum);
    return {};
  }

  /// The last step of all the block's threads, with their terms of the dot product. That has two
  /// parts for each tile: one for its whole rows, and one for a cut row that begins in it.
  template <typename Sum>
  __device__ void finish(const TileArrays<Index>& tiles, const Sum* cut, const SpmvOutput<Sum>& y,
                         Sum terms) const {
    finishCutRows(tiles, cut, y);
    const bool beginsCutRow = end.cutsRow() && end.firstTile == blockIdx.x;
    if (y.dot.isWanted() && threadIdx.x == 0 && !beginsCutRow)
      y.dot.parts[gridDim.x + blockIdx.x] = {};
    y.dot.finish(terms);
  }

  const TileEdge<Index> start, end;

private:
  /// Publishes the kept sums. The block that does so last for a row adds all its parts, in the
  /// order of the tiles, so the bits do not depend on which block that is.
  template <typename Sum>
  __device__ void finishCutRows(const TileArrays<Index>& tiles, const Sum* cut,
                                const SpmvOutput<Sum>& y) const {
    const bool endsRow = start.cutsRow() && start.row != end.row;
    if (!endsRow && !end.cutsRow())
      return;
    __syncthreads();
    const int warp = threadIdx.x / kWarpSize, lane = threadIdx.x % kWarpSize;
    if (!(warp == 0 && endsRow) && !(warp == 1 && end.cutsRow()))
      return;
    const TileEdge<Index> edge = warp == 0 ? start : end;
    const auto partOf = [&](int tile) {
      CutSums& sums = tiles.cutSums[tile];
      return reinterpret_cast<Sum*>(tile == edge.lastTile ? &sums.ofEndingRow
                                                          : &sums.ofUnfinishedRow);
    };
    int isLast = 0;
    if (lane == 0) {
      *partOf(blockIdx.x) = cut[warp];
      isLast = arrivesLast(&tiles.arrivals[edge.firstTile], edge.lastTile - edge.firstTile + 1);
    }
    __syncwarp();
    if (!valueOfLane(isLast, 0))
      return;
    Sum sum{};
    for (int tile = edge.firstTile + lane; tile <= edge.lastTile; tile += kWarpSize)
      sum += loadFromOtherBlock(partOf(tile));
    sum = sumOfLanes(sum);
    if (lane != 0)
      return;
    const Sum term = y.store(edge.row, sum);
    if (y.dot.isWanted())
      y.dot.parts[gridDim.x + edge.firstTile] = term;
  }
};

}  // namespace spargo::cuda
