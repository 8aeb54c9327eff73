#include "runtime/cuda/products/features.h"
#include "runtime/cuda/products/lanes.cuh"

namespace spargo::cuda {
namespace {

constexpr int kSamples = 4096;

struct Counts {
  unsigned long long paddedEntries;
  int longestRow, nearSamples;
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

__global__ void sampleLocality(CsrArrays<void, int> a, std::int64_t entries, Counts* counts) {
  constexpr int kNear = 16;
  // Steps of the golden ratio spread the samples evenly, and in step with no stencil.
  const unsigned fraction = static_cast<unsigned>(globalThread()) * 0x9e3779b9U;
  const int entry = static_cast<int>(entries * fraction >> 32);
  const int next = rowOfEntry(a.positions, 0, a.rows - 1, entry) + 1;
  if (next == a.rows)
    return;
  const int column = a.coordinates[entry], end = a.positions[next + 1];
  const int found = partitionPoint(
      a.positions[next], end, [&](int other) { return a.coordinates[other] < column - kNear; });
  if (found < end && a.coordinates[found] - column <= kNear)
    atomicAdd(&counts->nearSamples, 1);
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
    const auto found = context.readBack<Counts>(counts.get());
    return Features{.rows = matrix.rows,
                    .columns = matrix.columns,
                    .entries = matrix.entries,
                    .longestRow = found.longestRow,
                    .paddedEntries = static_cast<std::int64_t>(found.paddedEntries),
                    .locality = static_cast<double>(found.nearSamples) / kSamples};
  });
}

Card cardOf(const Context& context) {
  const cudaDeviceProp& properties = deviceOf(context).properties();
  return {properties.multiProcessorCount, properties.l2CacheSize,
          static_cast<std::int64_t>(properties.sharedMemPerBlockOptin)};
}

}  // namespace spargo::cuda
