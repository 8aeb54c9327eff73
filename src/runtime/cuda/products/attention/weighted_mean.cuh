// A weighted mean in the making, as one lane of a team holds it.
#pragma once

#include <limits>

#include "runtime/cuda/products/teams.cuh"
#include "runtime/kernels/attention.h"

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

/// Weights are held relative to the row's largest so far, so that neither they nor their products
/// with the values overflow. `peak` is its logarithm: the largest score, or where the scores are
/// the weights themselves, their largest binary exponent.
template <typename T>
struct WeightedMean {
  RowPart<T> sums;
  T total, peak;

  __device__ static WeightedMean empty() { return {{}, 0, std::numeric_limits<T>::lowest()}; }

  __device__ static T logarithmOf(T score, Weighting weighting) {
    constexpr T kLeastExponent = std::numeric_limits<T>::min_exponent;
    return weighting == Weighting::Score ? max(logb(score), kLeastExponent) : score;
  }

  __device__ static T power(T logarithm, Weighting weighting) {
    return weighting == Weighting::Score ? exp2(logarithm) : exp(logarithm);
  }

  __device__ T weightOf(T score, Weighting weighting) const {
    return weighting == Weighting::Score ? score * exp2(-peak) : exp(score - peak);
  }

  /// What a row with entries divides its sums by. A program that does not shift its scores gets
  /// what it wrote where the weights, or their total, leave the range of T.
  __device__ T divisor(Weighting weighting) const {
    if (weighting == Weighting::Softmax)
      return total;
    const T largest = power(peak, weighting);
    if (largest == 0 || isinf(largest))
      return std::numeric_limits<T>::quiet_NaN();
    return isinf(total * largest) ? total * largest : total;
  }

  __device__ void raisePeak(T logarithm, Weighting weighting) {
    const T higher = max(peak, logarithm);
    const T shrink = power(peak - higher, weighting);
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

  __device__ void merge(const WeightedMean& other, Weighting weighting) {
    raisePeak(other.peak, weighting);
    const T shrink = power(other.peak - peak, weighting);
    total += shrink * other.total;
    addRow(shrink, other.sums);
  }
};

}  // namespace spargo::cuda
