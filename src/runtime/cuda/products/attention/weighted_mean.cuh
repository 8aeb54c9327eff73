// A weighted mean in the making, as one lane of a team holds it.
#pragma once

#include <limits>

#include "runtime/cuda/products/teams.cuh"

namespace spargo::cuda {

/// A lane holds this many vectors of a dense row, and a team a slab of eight times as many.
inline constexpr int kLaneVectors = 2;

template <typename T>
struct RowPart {
  static constexpr int kPerVector = kVectorBytes / sizeof(T);
  static constexpr int kCount = kLaneVectors * kPerVector;
  static constexpr int kSlabColumns = kTeamLanes * kCount;

  /// The column of item `i` within the slab. The team's lanes lie side by side in each vector.
  __device__ static int columnOf(int i) {
    return (i / kPerVector * kTeamLanes + laneInTeam()) * kPerVector + i % kPerVector;
  }

  Pack<T, kPerVector> vectors[kLaneVectors];

  __device__ T& operator[](int i) { return vectors[i / kPerVector].items[i % kPerVector]; }
  __device__ T operator[](int i) const { return vectors[i / kPerVector].items[i % kPerVector]; }
};

/// Under a softmax, `total` and `sums` are scaled by exp(-peak), so that no exponential overflows.
/// Otherwise the peak stays where it starts.
template <typename T>
struct WeightedMean {
  RowPart<T> sums;
  T total, peak;

  __device__ static WeightedMean empty() { return {{}, 0, std::numeric_limits<T>::lowest()}; }

  __device__ void raisePeak(T score) {
    const T higher = max(peak, score);
    const T shrink = exp(peak - higher);
    peak = higher;
    total *= shrink;
#pragma unroll
    for (int i = 0; i < RowPart<T>::kCount; ++i)
      sums[i] *= shrink;
  }

  __device__ void addRow(T weight, const RowPart<T>& row) {
#pragma unroll
    for (int i = 0; i < RowPart<T>::kCount; ++i)
      sums[i] += weight * row[i];
  }

  __device__ void merge(const WeightedMean& other) {
    raisePeak(other.peak);
    const T shrink = exp(other.peak - peak);
    total += shrink * other.total;
    addRow(shrink, other.sums);
  }
};

}  // namespace spargo::cuda
