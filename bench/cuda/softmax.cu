// The kernel that a user of cuSPARSE would write between SDDMM and SpMM.

#include "bench/vendor.h"
#include "runtime/cuda/products/lanes.cuh"

namespace spargo::bench {
namespace {

using namespace cuda;

constexpr int kThreads = 256;
constexpr int kShortRowLanes = 8;
constexpr int kLongestShortRow = 256;

/// `kLanes` threads share the scores, and `combine` reduces over them.
template <int kLanes, typename T, typename Combine>
__device__ void softmax(T* scores, int count, Combine combine) {
  const int lane = threadIdx.x % kLanes;
  T peak = -INFINITY, total = 0;
  for (int i = lane; i < count; i += kLanes)
    peak = max(peak, scores[i]);
  peak = combine(peak, [](T a, T b) { return max(a, b); });
  for (int i = lane; i < count; i += kLanes)
    total += exp(scores[i] - peak);
  total = combine(total, [](T a, T b) { return a + b; });
  for (int i = lane; i < count; i += kLanes)
    scores[i] = exp(scores[i] - peak) / total;
}

template <int kLanes, typename T, typename Operation>
__device__ T acrossLanes(T value, Operation operation) {
  for (int step = kLanes / 2; step > 0; step /= 2)
    value = operation(value, valueOfPartner(value, step));
  return value;
}

/// Eight lanes take each short row. The whole block then takes its long rows, one after another.
template <typename T>
__global__ void softmaxOfRows(const int* positions, int rows, T* values) {
  constexpr int kBlockRows = kThreads / kShortRowLanes;
  __shared__ T ofWarp[kThreads / kWarpSize];
  const int firstRow = blockIdx.x * kBlockRows, row = firstRow + threadIdx.x / kShortRowLanes;
  const int begin = positions[min(row, rows)], count = positions[min(row + 1, rows)] - begin;
  softmax<kShortRowLanes>(
      values + begin, count > kLongestShortRow ? 0 : count,
      [](T value, auto operation) { return acrossLanes<kShortRowLanes>(value, operation); });
  if (!__syncthreads_or(count > kLongestShortRow))
    return;

  const auto acrossBlock = [&](T value, auto operation) {
    value = acrossLanes<kWarpSize>(value, operation);
    __syncthreads();
    if (threadIdx.x % kWarpSize == 0)
      ofWarp[threadIdx.x / kWarpSize] = value;
    __syncthreads();
    return acrossLanes<kThreads / kWarpSize>(ofWarp[threadIdx.x % (kThreads / kWarpSize)],
                                             operation);
  };
  for (int other = firstRow; other < min(firstRow + kBlockRows, rows); ++other)
    if (const int length = positions[other + 1] - positions[other]; length > kLongestShortRow)
      softmax<kThreads>(values + positions[other], length, acrossBlock);
}

template <typename T>
void launchSoftmax(Context& context, const CsrOperand& scores) {
  // The runtime's launcher has its own copy of the CUDA runtime, which does not know this kernel.
  const auto blocks =
      static_cast<unsigned>(gridOver(scores.rows * kShortRowLanes, kThreads).blocks);
  softmaxOfRows<T><<<blocks, kThreads, 0, streamOf(context)>>>(address<const int>(scores.positions),
                                                               static_cast<int>(scores.rows),
                                                               address<T>(scores.values));
  check(cudaGetLastError(), "launching the softmax");
}

}  // namespace

void softmaxRows(Context& context, const CsrOperand& scores) {
  (scores.type == ElementType::F32 ? launchSoftmax<float> : launchSoftmax<double>)(context, scores);
}

}  // namespace spargo::bench
