#include "runtime/cuda/products/lanes.cuh"
#include "runtime/cuda/products/pieces.h"
#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/products/row_groups.h"
#include "runtime/kernels/structure.h"

namespace spargo::cuda {
namespace {

/// Merges the group's rows, calls `emit(index, word)` for each column, and returns their number.
template <int kRows, typename Emit>
__device__ int mergeRows(const CsrArrays<void, int>& a, int firstRow, Emit emit) {
  int entries[kRows] = {}, ends[kRows] = {}, heads[kRows];
  const auto headOf = [&](int r) {
    return entries[r] < ends[r] ? a.coordinates[entries[r]] : INT32_MAX;
  };
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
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
    for (int r = 0; r < kRows; ++r)
      if (heads[r] == column) {
        word |= 1U << (32 - kRows + r);
        ++entries[r];
        heads[r] = headOf(r);
      }
    emit(count, word);
  }
}

/// There is one more count than groups, which is zero.
template <int kRows>
__global__ void countWords(CsrArrays<void, int> a, int groups, int wordsAtOnce,
                           std::int64_t* counts) {
  if (const int group = static_cast<int>(globalThread()); group <= groups)
    counts[group] = ceilDiv(mergeRows<kRows>(a, group * kRows, [](int, unsigned) {}), wordsAtOnce) *
                    wordsAtOnce;
}

/// The order in which groups run. On a grid, a block takes a patch that spans several lines, as
/// that gathers fewer distinct rows than a stretch of one line. Elsewhere the groups of a window
/// run longest first, so that those of a warp end together.
struct GroupOrder {
  int count, groupsPerLine, linesPerPatch, patchWidth;

  __device__ int placeByLength(int group, const std::int64_t* starts) const {
    constexpr int kWindow = 64;
    const auto stepsOf = [&](int one) {
      return ceilDiv(static_cast<int>(starts[one + 1] - starts[one]), kTeamLanes);
    };
    const int own = stepsOf(group), first = group - group % kWindow;
    int place = first;
    for (int other = first; other < min(first + kWindow, count); ++other) {
      const int steps = stepsOf(other);
      place += steps > own || (steps == own && other < group);
    }
    return place;
  }

  __device__ int placeOf(int group, const std::int64_t* starts) const {
    if (groupsPerLine == 0)
      return placeByLength(group, starts);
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

template <int kRows>
__global__ void writeWords(CsrArrays<void, int> a, GroupOrder order, const std::int64_t* starts,
                           RowGroup* groups, unsigned* words) {
  const int group = static_cast<int>(globalThread());
  if (group >= order.count)
    return;
  const int first = static_cast<int>(starts[group]);
  const int count = static_cast<int>(starts[group + 1]) - first;
  groups[order.placeOf(group, starts)] = {group * kRows, first, count};
  int written =
      mergeRows<kRows>(a, group * kRows, [&](int i, unsigned word) { words[first + i] = word; });
  while (written < count)
    words[first + written++] = 0;
}

}  // namespace

std::unique_ptr<RowGroups> RowGroups::find(Context& context, const CsrOperand& matrix,
                                           GroupShape shape) {
  const Features features = featuresOf(context, matrix);
  if (!mayGroupRows(features, cardOf(context)) || matrix.columns > 1 << shape.columnBits())
    return nullptr;
  const CsrArrays<void, int> a(matrix);
  const auto count = static_cast<int>(ceilDiv(matrix.rows, shape.rows));
  const bool areTall = shape.rows == kTallGroups.rows;
  const DeviceMemory starts = context.allocate((count + 1) * sizeof(std::int64_t));
  launch(context, areTall ? countWords<kTallGroups.rows> : countWords<kTeamGroups.rows>,
         gridOver(count + 1), a, count, shape.wordsAtOnce, address<std::int64_t>(starts));
  context.device().kernels<StructureKernels>().scan(context, starts.get(), count + 1);
  const auto words =
      context.readBack<std::int64_t>(starts.get().offsetBy(count * sizeof(std::int64_t)));
  if (!groupsMayPay(features, words - std::int64_t{count} * (shape.wordsAtOnce / 2)))
    return nullptr;

  auto result = std::make_unique<RowGroups>();
  result->areTall_ = areTall;
  // Without patches to keep together, small blocks end more evenly.
  result->perBlock_ = areTall || features.lineLength > 0 ? shape.perBlock : shape.perBlock / 2;
  result->count_ = count;
  result->groups_ = context.allocate(count * sizeof(RowGroup));
  result->words_ = context.allocate(words * sizeof(unsigned));
  constexpr int kLinesPerPatch = 4;
  const GroupOrder order{count,
                         static_cast<int>((features.lineLength + shape.rows / 2) / shape.rows),
                         kLinesPerPatch, shape.perBlock / kLinesPerPatch};
  launch(context, areTall ? writeWords<kTallGroups.rows> : writeWords<kTeamGroups.rows>,
         gridOver(count), a, order, address<const std::int64_t>(starts),
         address<RowGroup>(result->groups_), address<unsigned>(result->words_));
  return result;
}

}  // namespace spargo::cuda
