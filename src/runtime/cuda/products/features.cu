#include "runtime/cuda/products/features.h"
#include "runtime/cuda/products/lanes.cuh"

namespace spargo::cuda {
namespace {

constexpr int kSamples = 4096;

struct Counts {
  unsigned long long paddedEntries;
  int longestRow, nearSamples, lineLength;
};

__global__ void measureRows(CsrArrays<void, int> a, Counts* counts) {
  unsigned long long padded = 0;
  int longest = 0;
  const std::int64_t stride = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t row = globalThread(); row - threadIdx.x < a.rows; row += stride) {
    const int length = row < a.rows ? a.positions[row + 1] - a.positions[row] : 0;
    const int width = __reduce_max_sync(kWholeWarp, length);
    padded += width;
    longest = max(longest, width);
  }
  if (threadIdx.x % kWarpSize == 0) {
    atomicAdd(&counts->paddedEntries, padded * kWarpSize);
    atomicMax(&counts->longestRow, longest);
  }
}

/// Steps of the golden ratio spread the samples evenly, and in step with no stencil.
__device__ int sampleAmong(std::int64_t count) {
  const unsigned fraction = static_cast<unsigned>(globalThread()) * 0x9e3779b9U;
  return static_cast<int>(count * fraction >> 32);
}

__global__ void sampleLocality(CsrArrays<void, int> a, std::int64_t entries, Counts* counts) {
  constexpr int kNear = 16;
  const int entry = sampleAmong(entries);
  const int next = rowOfEntry(a.positions, 0, a.rows - 1, entry) + 1;
  if (next == a.rows)
    return;
  const int column = a.coordinates[entry], end = a.positions[next + 1];
  const int found = partitionPoint(
      a.positions[next], end, [&](int other) { return a.coordinates[other] < column - kNear; });
  if (found < end && a.coordinates[found] - column <= kNear)
    atomicAdd(&counts->nearSamples, 1);
}

/// One warp looks at 32 rows. In a grid's row, the run of columns round the diagonal is followed by
/// a run in the next line, and most rows agree on the distance between the two runs' middles.
__global__ void sampleLineLength(CsrArrays<void, int> a, Counts* counts) {
  constexpr int kLongestRun = 64;
  const int row = sampleAmong(a.rows), end = a.positions[row + 1];
  const int begin = a.positions[row];
  const auto follows = [&](int entry) {
    return entry > begin && entry < end && a.coordinates[entry] == a.coordinates[entry - 1] + 1;
  };
  const auto endOfRun = [&](int first) {
    int entry = first + 1;
    while (entry - first < kLongestRun && follows(entry))
      ++entry;
    return entry;
  };
  const int diagonal =
      partitionPoint(begin, end, [&](int entry) { return a.coordinates[entry] < row; });
  int first = diagonal;
  while (diagonal - first < kLongestRun && follows(first))
    --first;
  int distance = 0;
  if (const int next = diagonal < end ? endOfRun(diagonal) : end; next < end)
    distance = a.coordinates[next + (endOfRun(next) - next) / 2] -
               a.coordinates[first + (next - first) / 2];
  if (__popc(__match_any_sync(kWholeWarp, distance)) > kWarpSize / 2)
    counts->lineLength = distance;
}

}  // namespace

Features featuresOf(Context& context, const CsrOperand& matrix) {
  return *matrix.plans->obtain<Features>(0, [&] {
    const DeviceMemory counts = context.allocate(sizeof(Counts));
    context.queue().setBytes(counts.get(), 0, sizeof(Counts));
    const CsrArrays<void, int> a(matrix);
    launch(context, measureRows, {4 * cardOf(context).multiprocessors, 256}, a,
           address<Counts>(counts));
    launch(context, sampleLocality, gridOver(kSamples), a, matrix.entries, address<Counts>(counts));
    launch(context, sampleLineLength, {1, kWarpSize}, a, address<Counts>(counts));
    const auto found = context.readBack<Counts>(counts.get());
    return Features{.rows = matrix.rows,
                    .columns = matrix.columns,
                    .entries = matrix.entries,
                    .longestRow = found.longestRow,
                    .paddedEntries = static_cast<std::int64_t>(found.paddedEntries),
                    .locality = static_cast<double>(found.nearSamples) / kSamples,
                    .lineLength = found.lineLength};
  });
}

Card cardOf(const Context& context) {
  const cudaDeviceProp& properties = deviceOf(context).properties();
  return {properties.multiProcessorCount, properties.l2CacheSize,
          static_cast<std::int64_t>(properties.sharedMemPerBlockOptin)};
}

}  // namespace spargo::cuda
