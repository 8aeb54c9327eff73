#include "runtime/cuda/work_table.h"

#include "runtime/cuda/products/lanes.cuh"
#include "runtime/cuda/products/pieces.h"
#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/products/rules.h"

namespace spargo::cuda {
namespace {

/// Pieces of long rows come first and in their order, so their places serve as slots. Places that
/// hold no piece share the slot after those, which nothing reads.
template <typename Index>
__global__ void listPieces(const Piece<Index>* pieces, const RowBlocks* rowBlocks,
                           std::int64_t count, Index spareSlot, WorkItem<Index>* items,
                           WorkItem<Index>* cuts, unsigned long long* cutCount) {
  if (globalThread() >= count)
    return;
  const auto place = static_cast<Index>(globalThread());
  const Piece<Index> piece = pieces[place];
  if (piece.row < 0) {
    items[place] = {0, 0, 0, spareSlot};
    return;
  }
  items[place] = {piece.row, piece.firstEntry, piece.firstEntry + piece.length,
                  piece.span > 1 ? place : -1};
  if (piece.span == 1 || (place > 0 && pieces[place - 1].row == piece.row))
    return;
  const Index slots = piece.span == Piece<Index>::kManyBlocks
                          ? Index{rowBlocks[place / kTeamsPerBlock].count} * kTeamsPerBlock
                          : piece.span;
  cuts[atomicAdd(cutCount, 1)] = {piece.row, place, place + slots, -1};
}

template <typename Index>
WorkTable makeTable(Context& context, const CsrOperand& matrix) {
  Pieces pieces(context, matrix, pieceLengthFor(matrix, cardOf(context)), 0, matrix.columns);
  pieces.tighten(context);
  WorkTable table;
  table.pieceCount = pieces.blocks() * kTeamsPerBlock;
  table.slotCount = table.pieceCount - matrix.rows + 1;
  table.pieces = context.allocate(table.pieceCount * sizeof(WorkItem<Index>));
  table.cuts = context.allocate(table.slotCount / 2 * sizeof(WorkItem<Index>));
  const DeviceMemory cutCount = allocateFilled(context, 1, sizeof(std::int64_t), 0);
  launch(context, listPieces<Index>, gridOver(table.pieceCount),
         address<const Piece<Index>>(pieces.pieces()), address<const RowBlocks>(pieces.rowBlocks()),
         table.pieceCount, static_cast<Index>(table.slotCount - 1),
         address<WorkItem<Index>>(table.pieces), address<WorkItem<Index>>(table.cuts),
         address<unsigned long long>(cutCount));
  table.cutCount = context.readBack<std::int64_t>(cutCount.get());
  return table;
}

}  // namespace

std::shared_ptr<const WorkTable> workTableOf(Context& context, const CsrOperand& matrix) {
  return matrix.plans->obtain<WorkTable>(static_cast<std::int64_t>(matrix.patternId), [&] {
    return matrix.wideIndices ? makeTable<std::int64_t>(context, matrix)
                              : makeTable<std::int32_t>(context, matrix);
  });
}

}  // namespace spargo::cuda
