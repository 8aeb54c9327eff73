#include "runtime/cuda/products/lanes.cuh"
#include "runtime/cuda/products/pieces.h"
#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/products/row_groups.h"
#include "runtime/kernels/structure.h"

namespace spargo::cuda {
namespace {

/// Merges the group's rows, calls `emit(index, word)` for each column, and returns their number.
template <typename Emit>
__device__ int mergeRows(const CsrArrays<void, int>& a, int firstRow, Emit emit) {
  int entries[kGroupRows] = {}, ends[kGroupRows] = {}, heads[kGroupRows];
  const auto headOf = [&](int r) {
    return entries[r] < ends[r] ? a.coordinates[entries[r]] : INT32_MAX;
  };
#pragma unroll
  for (int r = 0; r < kGroupRows; ++r) {
    entries[r] = a.positions[min(firstRow + r, a.rows)];
    ends[r] = a.positions[min(firstRow + r + 1, a.rows)];
    heads[r] = headOf(r);
  }
  for (int count = 0;; ++count) {
    int column = INT32_MAX;
#pragma unroll
    for (const int head : heads)
      column = min(column, head);
    if (column == INT32_MAX)
      return count;
    unsigned word = column;
#pragma unroll
    for (int r = 0; r < kGroupRows; ++r)
      if (heads[r] == column) {
        word |= 1U << (kGroupColumnBits + r);
        ++entries[r];
        heads[r] = headOf(r);
      }
    emit(count, word);
  }
}

/// There is one more count than groups, which is zero.
__global__ void countWords(CsrArrays<void, int> a, int groups, std::int64_t* counts) {
  if (const int group = static_cast<int>(globalThread()); group <= groups)
    counts[group] = mergeRows(a, group * kGroupRows, [](int, unsigned) {});
}

/// The order in which groups run. On a grid, a block takes a patch that spans several lines, as
/// that gathers fewer distinct rows than a stretch of one line.
struct GroupOrder {
  int count, groupsPerLine, linesPerPatch;

  __device__ int placeOf(int group) const {
    const int patchWidth = kTeamsPerBlock / linesPerPatch;
    if (groupsPerLine <= patchWidth || groupsPerLine > count / linesPerPatch)
      return group;
    const int inBand = group % (groupsPerLine * linesPerPatch), band = group - inBand;
    if (count - band < groupsPerLine * linesPerPatch)
      return group;
    const int line = inBand / groupsPerLine, x = inBand % groupsPerLine;
    const int left = x - x % patchWidth, width = min(patchWidth, groupsPerLine - left);
    return band + left * linesPerPatch + line * width + x - left;
  }
};

__global__ void writeWords(CsrArrays<void, int> a, GroupOrder order, const std::int64_t* starts,
                           RowGroup* groups, unsigned* words) {
  const int group = static_cast<int>(globalThread());
  if (group >= order.count)
    return;
  const int first = static_cast<int>(starts[group]);
  groups[order.placeOf(group)] = {
      group * kGroupRows, first,
      mergeRows(a, group * kGroupRows, [&](int i, unsigned word) { words[first + i] = word; })};
}

}  // namespace

std::unique_ptr<RowGroups> RowGroups::find(Context& context, const CsrOperand& matrix) {
  const Features features = featuresOf(context, matrix);
  if (!mayGroupRows(features, cardOf(context)))
    return nullptr;
  const CsrArrays<void, int> a(matrix);
  const auto count = static_cast<int>(ceilDiv(matrix.rows, kGroupRows));
  const DeviceMemory starts = context.allocate((count + 1) * sizeof(std::int64_t));
  launch(context, countWords, gridOver(count + 1), a, count, address<std::int64_t>(starts));
  context.device().kernels<StructureKernels>().scan(context, starts.get(), count + 1);
  const auto words =
      context.readBack<std::int64_t>(starts.get().offsetBy(count * sizeof(std::int64_t)));
  if (!groupsMayPay(features, words))
    return nullptr;

  auto result = std::make_unique<RowGroups>();
  result->count_ = count;
  result->groups_ = context.allocate(count * sizeof(RowGroup));
  result->words_ = context.allocate(words * sizeof(unsigned));
  constexpr int kLinesPerPatch = 4;
  const GroupOrder order{
      count, static_cast<int>((features.lineLength + kGroupRows / 2) / kGroupRows), kLinesPerPatch};
  launch(context, writeWords, gridOver(count), a, order, address<const std::int64_t>(starts),
         address<RowGroup>(result->groups_), address<unsigned>(result->words_));
  return result;
}

}  // namespace spargo::cuda
