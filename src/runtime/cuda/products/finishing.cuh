// The last steps of SpMV and SpMM, within their own launch.
#pragma once

#include "runtime/cuda/products/finishing.h"
#include "runtime/cuda/products/lanes.cuh"

namespace spargo::cuda {

template <typename Sum>
TypedSpec<Sum> typedSpec(Context& context, const ProductSpec& spec) {
  return TypedSpec<Sum>(spec, address<const Sum>(spec.biasValues(context)));
}

/// The sum over the block, in all its threads.
template <typename Sum>
__device__ Sum sumOfBlock(Sum own) {
  __shared__ Sum ofWarp[kWarpSize];
  const unsigned lane = threadIdx.x % kWarpSize;
  own = sumOfLanes(own);
  __syncthreads();
  if (lane == 0)
    ofWarp[threadIdx.x / kWarpSize] = own;
  __syncthreads();
  return sumOfLanes(lane < blockDim.x / kWarpSize ? ofWarp[lane] : Sum{});
}

/// The dot product that follows an SpMV, if the call has one. Parts are added in a fixed order.
template <typename Sum>
struct FollowingDot {
  /// The launch must come before anything else is allocated, which could drop the scratch memory.
  FollowingDot(Context& context, const ProductSpec& spec, std::int64_t partCount)
      : with(address<const Sum>(spec.dotWith)), result(address<Sum>(spec.dot)), count(partCount) {
    if (result == nullptr)
      return;
    const auto scratch = DotScratch::of(context, count);
    parts = address<Sum>(scratch->parts);
    arrivals = address<unsigned>(scratch->arrivals);
  }

  __device__ bool isWanted() const { return std::is_floating_point_v<Sum> && result != nullptr; }
  __device__ Sum termOf(std::int64_t row, Sum element) const {
    return isWanted() ? element * with[row] : Sum{};
  }

  /// For all threads of every block. Makes their terms the block's part; the last block to do so
  /// adds all the parts.
  __device__ void finish(Sum terms) const {
    if (!isWanted())
      return;
    const Sum part = sumOfBlock(terms);
    if (threadIdx.x == 0)
      parts[blockIdx.x] = part;
    if (!__syncthreads_or(threadIdx.x == 0 && arrivesLast(arrivals, gridDim.x)))
      return;
    Sum sum{};
#pragma unroll 4
    for (std::int64_t i = threadIdx.x; i < count; i += blockDim.x)
      sum += loadFromOtherBlock(parts + i);
    sum = sumOfBlock(sum);
    if (threadIdx.x == 0)
      *result = sum;
  }

  const Sum* with;
  Sum *result, *parts = nullptr;
  unsigned* arrivals = nullptr;
  std::int64_t count;
};

/// The y of an SpMV.
template <typename Sum>
struct SpmvOutput {
  SpmvOutput(Context& context, DevicePtr y, const ProductSpec& spec, std::int64_t dotParts)
      : values(address<Sum>(y)),
        spec(typedSpec<Sum>(context, spec)),
        dot(context, spec, dotParts) {}

  /// Returns the row's term of the dot product.
  __device__ Sum store(std::int64_t row, Sum sum) const {
    return dot.termOf(row, spec.finish(values[row], sum, row));
  }

  Sum* values;
  TypedSpec<Sum> spec;
  FollowingDot<Sum> dot;
};

}  // namespace spargo::cuda
