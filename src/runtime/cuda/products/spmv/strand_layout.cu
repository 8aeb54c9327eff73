#include "runtime/cuda/products/spmv/strand_layout.h"

#include <algorithm>
#include <bit>

#include "runtime/cuda/products/planning.h"
#include "runtime/cuda/products/spmv/strands.cuh"
#include "runtime/kernels/structure.h"

namespace spargo::cuda {
namespace {

constexpr int kWindowBits = 8, kStepBits = 6, kSpanBits = 3;

struct Limits {
  int usualLength, entriesPerWarp;
};

/// How a row is shared out.
struct RowShare {
  __device__ RowShare(const int* positions, int row, Limits limits)
      : length(positions[row + 1] - positions[row]) {
    if (length > limits.entriesPerWarp) {
      span = Strand::kManyWarps;
      strands = ceilDiv(length, limits.entriesPerWarp) * kWarpSize;
      return;
    }
    while (span < kWarpSize && span * limits.usualLength < length)
      strands = span *= 2;
  }

  __device__ int steps() const { return ceilDiv(length, strands); }

  int length, span = 1, strands = 1;
};

/// A strand's entries in the matrix.
struct Entries {
  __device__ Entries(const int* positions, int row, int span, int part, int entriesPerWarp)
      : stride(min(span, kWarpSize)) {
    if (row < 0)
      return;
    const int begin = positions[row] + part * entriesPerWarp;
    const int left = min(positions[row + 1] - begin, entriesPerWarp), own = threadIdx.x % stride;
    first = begin + own;
    count = (left - own + stride - 1) / stride;
  }

  __device__ int operator[](int step) const { return first + step * stride; }

  int stride, first = 0, count = 0;
};

/// Wide spans come first, which leaves each row's strands at a multiple of their number.
__global__ void keyRows(CsrArrays<void, int> a, const int* order, Limits limits, int windowBits,
                        int* keys, int* rows) {
  if (globalThread() >= a.rows)
    return;
  const int place = static_cast<int>(globalThread());
  const int row = rows[place] = order != nullptr ? order[place] : place;
  const RowShare share(a.positions, row, limits);
  const int spanClass = __clz(share.span) - __clz(Strand::kManyWarps);
  keys[place] = (spanClass << windowBits | place >> kWindowBits) << kStepBits |
                (kLongestStrand - share.steps());
}

__global__ void countStrands(CsrArrays<void, int> a, const int* rows, Limits limits,
                             std::int64_t* counts) {
  if (const std::int64_t place = globalThread(); place <= a.rows)
    counts[place] = place < a.rows ? RowShare(a.positions, rows[place], limits).strands : 0;
}

/// `steps` gets each slice's steps of values, and in its upper half those of words.
__global__ void describeStrands(CsrArrays<void, int> a, const int* rows, const std::int64_t* starts,
                                Limits limits, StrandArrays out, std::int64_t* steps) {
  const std::int64_t strand = globalThread(), slice = strand / kWarpSize;
  if (slice >= out.count)
    return;
  const int place =
      partitionPoint(0, a.rows, [&](int other) { return starts[other + 1] <= strand; });
  const int row = place < a.rows ? rows[place] : -1;
  const int span = row >= 0 ? RowShare(a.positions, row, limits).span : 1;
  const int part = static_cast<int>((strand - starts[place]) / kWarpSize);
  const Entries entries(a.positions, row, span, part, out.entriesPerWarp);
  out.rows[strand] = row;
  out.strands[strand] = {static_cast<std::uint8_t>(entries.count), static_cast<std::uint8_t>(span)};

  const int lowest =
      __reduce_min_sync(kWholeWarp, entries.count > 0 ? a.coordinates[entries[0]] : INT32_MAX);
  int widestGap = 0;
  for (int step = 0, before = lowest; step < entries.count; ++step) {
    const int column = a.coordinates[entries[step]];
    widestGap = max(widestGap, column - before);
    before = column;
  }
  const bool isWide = __any_sync(kWholeWarp, widestGap > UINT16_MAX);
  const int width = __reduce_max_sync(kWholeWarp, entries.count);
  if (strand % kWarpSize == 0) {
    out.slices[slice] = {0, 0, lowest, static_cast<unsigned>(part), isWide};
    steps[slice] = std::int64_t{ceilDiv(width, kStepsPerWord)} << (32 + isWide) | width;
  }
}

__global__ void packGaps(CsrArrays<void, int> a, StrandArrays out, const std::int64_t* steps) {
  const std::int64_t strand = globalThread(), index = strand / kWarpSize;
  if (index >= out.count)
    return;
  StrandSlice slice = out.slices[index];
  slice.firstValueStep = static_cast<unsigned>(steps[index]);
  slice.firstWordStep = static_cast<unsigned>(steps[index] >> 32);
  __syncwarp();
  if (strand % kWarpSize == 0)
    out.slices[index] = slice;
  const Entries entries(a.positions, out.rows[strand], out.strands[strand].span, slice.part,
                        out.entriesPerWarp);
  GapWord* words = StrandArrays::at(out.words, slice.firstWordStep);
  int before = slice.lowestColumn;
  for (int first = 0; first < entries.count; first += kStepsPerWord) {
    GapWord lower, upper;
#pragma unroll
    for (int i = 0; i < kStepsPerWord; ++i) {
      const int column = first + i < entries.count ? a.coordinates[entries[first + i]] : before;
      lower.items[i] = static_cast<std::uint16_t>(column - before);
      upper.items[i] = static_cast<std::uint16_t>((column - before) >> 16);
      before = column;
    }
    *words = lower;
    if (slice.isWide)
      words[kWarpSize] = upper;
    words += kWarpSize << slice.isWide;
  }
}

template <typename T>
__global__ void packValues(CsrArrays<T, int> a, StrandArrays in, T* packed) {
  const std::int64_t strand = globalThread();
  if (strand / kWarpSize >= in.count)
    return;
  const StrandSlice slice = in.slices[strand / kWarpSize];
  const Entries entries(a.positions, in.rows[strand], in.strands[strand].span, slice.part,
                        in.entriesPerWarp);
  T* own = StrandArrays::at(packed, slice.firstValueStep);
#pragma unroll 4
  for (int step = 0; step < entries.count; ++step)
    own[step * kWarpSize] = loadShared(a.values + entries[step]);
}

DeviceMemory sortRows(Context& context, const CsrOperand& a, DevicePtr order, Limits limits) {
  const std::size_t bytes = a.rows * sizeof(int);
  const DeviceMemory keys = context.allocate(bytes), rows = context.allocate(bytes);
  const DeviceMemory sortedKeys = context.allocate(bytes);
  DeviceMemory sorted = context.allocate(bytes);
  const int windowBits = std::bit_width<std::uint64_t>(a.rows >> kWindowBits);
  launch(context, keyRows, gridOver(a.rows), CsrArrays<void, int>(a), address<const int>(order),
         limits, windowBits, address<int>(keys), address<int>(rows));
  context.device().kernels<StructureKernels>().sort(context, {sortedKeys.get(), sorted.get()},
                                                    {keys.get(), rows.get()}, a.rows,
                                                    kSpanBits + windowBits + kStepBits, false);
  return sorted;
}

/// Scans `count` numbers and one more, and returns their sum.
std::int64_t scanAndSum(Context& context, const DeviceMemory& numbers, std::int64_t count) {
  context.device().kernels<StructureKernels>().scan(context, numbers.get(), count + 1);
  return context.readBack<std::int64_t>(numbers.get().offsetBy(count * sizeof(std::int64_t)));
}

}  // namespace

StrandLayout::StrandLayout(Context& context, const CsrOperand& a, DevicePtr order) {
  const CsrArrays<void, int> pattern(a);
  const int length = strandLengthFor(a, cardOf(context));
  // Joining the parts of a row takes as long as some steps.
  entriesPerWarp_ = kWarpSize * std::min(2 * length, kLongestStrand);
  const Limits limits{length, entriesPerWarp_};
  const DeviceMemory sorted = sortRows(context, a, order, limits);
  const DeviceMemory starts = context.allocate((a.rows + 1) * sizeof(std::int64_t));
  launch(context, countStrands, gridOver(a.rows + 1), pattern, address<int>(sorted), limits,
         address<std::int64_t>(starts));
  count_ = static_cast<int>(ceilDiv(scanAndSum(context, starts, a.rows), kWarpSize));

  const std::int64_t strands = std::int64_t{count_} * kWarpSize;
  slices_ = context.allocate(count_ * sizeof(StrandSlice));
  strands_ = context.allocate(strands * sizeof(Strand));
  rows_ = context.allocate(strands * sizeof(int));
  const DeviceMemory steps = allocateFilled(context, count_ + 1, sizeof(std::int64_t), 0);
  launch(context, describeStrands, gridOver(strands), pattern, address<int>(sorted),
         address<std::int64_t>(starts), limits, arrays(), address<std::int64_t>(steps));
  const std::int64_t totals = scanAndSum(context, steps, count_);
  valueCount_ = (totals & UINT32_MAX) * kWarpSize;
  words_ = context.allocate((totals >> 32) * kWarpSize * sizeof(GapWord));
  launch(context, packGaps, gridOver(strands), pattern, arrays(), address<std::int64_t>(steps));
}

StrandArrays StrandLayout::arrays() const {
  return {count_,
          entriesPerWarp_,
          address<StrandSlice>(slices_),
          address<Strand>(strands_),
          address<int>(rows_),
          address<GapWord>(words_)};
}

void StrandLayout::copyValues(Context& context, const CsrOperand& a, DevicePtr packed) const {
  visitTunedType(a.type, [&]<typename T>() {
    using Bits = BitsOf<T>;
    launch(context, packValues<Bits>, gridOver(std::int64_t{count_} * kWarpSize),
           CsrArrays<Bits, int>(a), arrays(), address<Bits>(packed));
  });
}

}  // namespace spargo::cuda
