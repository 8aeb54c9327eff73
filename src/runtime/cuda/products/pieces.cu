#include <algorithm>
#include <numeric>

#include "runtime/cuda/products/lanes.cuh"
#include "runtime/cuda/products/pieces.h"
#include "runtime/cuda/products/planning.h"

namespace spargo::cuda {
namespace {

/// Sorting undoes the order within a window, so rows that were put in order get a small one.
constexpr int kWindowRows = 1024, kOrderedWindowRows = 256;
/// Long rows are listed by class: many blocks, then spans of 32, 16, 8, 4 and 2.
constexpr int kClasses = 6;
/// Short rows are sorted by how many steps their team takes, up to this many.
constexpr int kMostSteps = 30;

using Count = unsigned long long;

struct Counts {
  Count pieces[kClasses], placed[kClasses];
};

struct Cutting {
  int length;
  bool wholeRows;
  std::int64_t firstColumn, endColumn;
  const int* order;
};

/// A thread's row, within the range of columns.
template <typename Index>
struct Row {
  __device__ Row(const CsrArrays<void, Index>& a, const Cutting& cutting)
      : exists(globalThread() < a.rows), index(static_cast<Index>(globalThread())) {
    if (!exists)
      return;
    if (cutting.order != nullptr)
      index = cutting.order[index];
    begin = a.positions[index];
    end = a.positions[index + 1];
    if (!cutting.wholeRows) {
      const auto firstFrom = [&](std::int64_t column) {
        return partitionPoint(begin, end,
                              [&](Index entry) { return a.coordinates[entry] < column; });
      };
      begin = firstFrom(cutting.firstColumn);
      end = firstFrom(cutting.endColumn);
    }
    if (end - begin <= cutting.length)
      return;
    const Index needed = ceilDiv<Index>(end - begin, cutting.length);
    if (needed > kTeamsPerBlock) {
      span = Piece<Index>::kManyBlocks;
      pieces = ceilDiv<Index>(needed, kTeamsPerBlock) * kTeamsPerBlock;
    } else {
      pieces = span = 1 << (32 - __clz(static_cast<int>(needed) - 1));
    }
  }

  __device__ bool isLong() const { return span > 1; }
  __device__ int lengthClass() const { return __clz(span) - __clz(Piece<Index>::kManyBlocks); }

  bool exists;
  Index index, begin = 0, end = 0, pieces = 1;
  int span = 1;
};

/// Adds the block's long pieces to `totals`, and returns where the row's own begin in its class.
template <typename Index>
__device__ Count reserve(const Row<Index>& row, Count* totals) {
  __shared__ Count inBlock[kClasses];
  if (threadIdx.x < kClasses)
    inBlock[threadIdx.x] = 0;
  __syncthreads();
  const Count own = row.isLong() ? atomicAdd(&inBlock[row.lengthClass()], row.pieces) : 0;
  __syncthreads();
  if (threadIdx.x < kClasses && inBlock[threadIdx.x] != 0)
    inBlock[threadIdx.x] = atomicAdd(totals + threadIdx.x, inBlock[threadIdx.x]);
  __syncthreads();
  return row.isLong() ? inBlock[row.lengthClass()] + own : 0;
}

/// The row's place in its window: the longest first, and last the gaps that long rows leave.
template <typename Index>
__device__ int rankInWindow(const Row<Index>& row) {
  __shared__ int binSizes[kWarpSize];
  if (threadIdx.x < kWarpSize)
    binSizes[threadIdx.x] = 0;
  __syncthreads();
  const int steps = ceilDiv(static_cast<int>(row.end - row.begin), kTeamLanes);
  const int bin =
      row.exists && !row.isLong() ? kMostSteps - min(steps, kMostSteps) : kMostSteps + 1;
  // Neighbours in one bin stay neighbours, as they often gather the same rows.
  const int lane = threadIdx.x % kWarpSize;
  const unsigned alike = __match_any_sync(kWholeWarp, bin);
  const int before = __popc(alike & ((1U << lane) - 1));
  const int first = before == 0 ? atomicAdd(&binSizes[bin], __popc(alike)) : 0;
  int rank = valueOfLane(first, __ffs(alike) - 1) + before;
  __syncthreads();
  for (int earlier = 0; earlier < bin; ++earlier)
    rank += binSizes[earlier];
  return rank;
}

template <typename Index>
__global__ __launch_bounds__(kWindowRows) void countPieces(CsrArrays<void, Index> a,
                                                           Cutting cutting, Counts* counts) {
  reserve(Row<Index>(a, cutting), counts->pieces);
}

template <typename Index>
__global__ __launch_bounds__(kWindowRows) void placePieces(CsrArrays<void, Index> a,
                                                           Cutting cutting, Counts* counts,
                                                           Piece<Index>* pieces,
                                                           RowBlocks* rowBlocks) {
  const Row<Index> row(a, cutting);
  const auto startOf = [&](int lengthClass) {
    Count start = 0;
    for (int earlier = 0; earlier < lengthClass; ++earlier)
      start += counts->pieces[earlier];
    return start;
  };
  const Count inClass = reserve(row, counts->placed);
  const std::int64_t place = std::int64_t{blockIdx.x} * blockDim.x + rankInWindow(row);
  if (place < a.rows)
    pieces[startOf(kClasses) + place] =
        row.exists && !row.isLong()
            ? Piece<Index>{row.index, row.begin, static_cast<int>(row.end - row.begin), 1}
            : Piece<Index>{-1, -1, -1, -1};
  if (!row.isLong())
    return;

  const Count first = startOf(row.lengthClass()) + inClass;
  const std::int64_t length =
      ceilDiv(ceilDiv(row.end - row.begin, row.pieces), kTeamLanes) * kTeamLanes;
  for (Index i = 0; i < row.pieces; ++i) {
    const std::int64_t begin = std::min<std::int64_t>(row.begin + i * length, row.end);
    pieces[first + i] = {row.index, static_cast<Index>(begin),
                         static_cast<int>(std::min(length, row.end - begin)), row.span};
    if (row.span == Piece<Index>::kManyBlocks && i % kTeamsPerBlock == 0)
      rowBlocks[(first + i) / kTeamsPerBlock] = {static_cast<int>(first / kTeamsPerBlock),
                                                 static_cast<int>(row.pieces / kTeamsPerBlock)};
  }
}

}  // namespace

Pieces::Pieces(Context& context, const CsrOperand& matrix, int length, std::int64_t firstColumn,
               std::int64_t endColumn, DevicePtr order)
    : rows_(matrix.rows), counts_(allocateFilled(context, 1, sizeof(Counts), 0)) {
  // Rounding up a row's pieces less than doubles them.
  const std::int64_t columns = endColumn - firstColumn;
  const std::int64_t longPieces = columns > length ? 2 * matrix.entries / length : 0;
  blocks_ = ceilDiv(rows_ + longPieces, kTeamsPerBlock);
  sharingBlocks_ = columns > length * kTeamsPerBlock ? longPieces / kTeamsPerBlock : 0;
  rowBlocks_ = context.allocate(sharingBlocks_ * sizeof(RowBlocks));

  visitIndexType(matrix, [&]<typename Index>() {
    pieces_ = context.allocate(blocks_ * kTeamsPerBlock * sizeof(Piece<Index>));
    const std::size_t surelyWritten = rows_ * sizeof(Piece<Index>);
    if (pieces_.bytes() > surelyWritten)
      context.queue().setBytes(pieces().offsetBy(surelyWritten), 0xff,
                               pieces_.bytes() - surelyWritten);
    const CsrArrays<void, Index> a(matrix);
    const Cutting cutting{length, columns == matrix.columns, firstColumn, endColumn,
                          address<const int>(order)};
    const Grid grid = gridOver(rows_, order ? kOrderedWindowRows : kWindowRows);
    launch(context, countPieces<Index>, grid, a, cutting, address<Counts>(counts_));
    launch(context, placePieces<Index>, grid, a, cutting, address<Counts>(counts_),
           address<Piece<Index>>(pieces_), address<RowBlocks>(rowBlocks_));
  });
}

void Pieces::tighten(Context& context) {
  if (!counts_.get())
    return;
  const auto counts = context.readBack<Counts>(counts_.get());
  blocks_ =
      ceilDiv(std::accumulate(counts.pieces, counts.pieces + kClasses, static_cast<Count>(rows_)),
              kTeamsPerBlock);
  sharingBlocks_ = counts.pieces[0] / kTeamsPerBlock;
  counts_ = {};
}

}  // namespace spargo::cuda
