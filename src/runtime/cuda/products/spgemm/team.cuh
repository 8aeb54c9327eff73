// The threads that work on one row together: a warp, or a whole block.
#pragma once

#include <cstdint>

#include "runtime/cuda/launch.cuh"

namespace spargo::cuda::spgemm {

__device__ inline unsigned laneId() { return threadIdx.x % kWarpSize; }
/// The shuffle tells the compiler that a warp agrees, so what follows from it cannot diverge.
__device__ inline unsigned warpId() { return __shfl_sync(kWholeWarp, threadIdx.x / kWarpSize, 0); }
__device__ inline unsigned lanesBelow() { return (1U << laneId()) - 1; }

template <typename T>
__device__ T warpInclusiveSum(T value) {
#pragma unroll
  for (unsigned distance = 1; distance < kWarpSize; distance *= 2) {
    const T below = __shfl_up_sync(kWholeWarp, value, distance);
    if (laneId() >= distance)
      value += below;
  }
  return value;
}

struct Sum {
  template <typename T>
  __device__ static T of(T first, T second) {
    return first + second;
  }
  __device__ static int ofWarp(int value) { return __reduce_add_sync(kWholeWarp, value); }
};

struct Least {
  template <typename T>
  __device__ static T of(T first, T second) {
    return min(first, second);
  }
  __device__ static int ofWarp(int value) { return __reduce_min_sync(kWholeWarp, value); }
};

struct Most {
  template <typename T>
  __device__ static T of(T first, T second) {
    return max(first, second);
  }
  __device__ static int ofWarp(int value) { return __reduce_max_sync(kWholeWarp, value); }
};

template <typename Operation, typename T>
__device__ T warpReduce(T value) {
  if constexpr (sizeof(T) == sizeof(int)) {
    return Operation::ofWarp(value);
  } else {
#pragma unroll
    for (int distance = 1; distance < kWarpSize; distance *= 2)
      value = Operation::of(value, __shfl_xor_sync(kWholeWarp, value, distance));
    return value;
  }
}

template <typename T>
struct Prefix {
  T before, total;
};

/// All threads of a team make each call together.
template <int kSize>
struct Team {
  static constexpr int kThreads = kSize;
  static constexpr int kWarps = kSize / kWarpSize;
  static constexpr bool kIsWarp = kWarps == 1;

  __device__ static int rank() { return kIsWarp ? laneId() : threadIdx.x; }
  __device__ static int warp() { return kIsWarp ? 0 : warpId(); }

  __device__ static void sync() {
    if constexpr (kIsWarp)
      __syncwarp();
    else
      __syncthreads();
  }

  /// Synchronises too.
  __device__ static bool any(bool condition) {
    if constexpr (kIsWarp) {
      __syncwarp();
      return __any_sync(kWholeWarp, condition);
    } else {
      return __syncthreads_or(condition);
    }
  }

  template <typename Operation, typename T>
  __device__ static T reduce(T value, T neutral) {
    value = warpReduce<Operation>(value);
    if constexpr (!kIsWarp)
      value = warpReduce<Operation>(acrossWarps(value, neutral));
    return value;
  }

  /// The sum over the warps before this one, of a value that is the same throughout each warp.
  template <typename T>
  __device__ static Prefix<T> prefixOfWarps(T value) {
    if constexpr (kIsWarp) {
      return {0, value};
    } else {
      const T ofLane = acrossWarps(value, T{0});
      const bool isBefore = laneId() < threadIdx.x / kWarpSize;
      return {warpReduce<Sum>(isBefore ? ofLane : T{0}), warpReduce<Sum>(ofLane)};
    }
  }

  template <typename T>
  __device__ static Prefix<T> prefix(T value) {
    const T inclusive = warpInclusiveSum(value);
    const Prefix<T> warps = prefixOfWarps(__shfl_sync(kWholeWarp, inclusive, kWarpSize - 1));
    return {warps.before + inclusive - value, warps.total};
  }

  __device__ static Prefix<int> prefixCount(bool flag) {
    const unsigned flags = __ballot_sync(kWholeWarp, flag);
    const Prefix<int> warps = prefixOfWarps(__popc(flags));
    return {warps.before + __popc(flags & lanesBelow()), warps.total};
  }

private:
  /// Gives lane i the value of warp i.
  template <typename T>
  __device__ static T acrossWarps(T value, T neutral) {
    __shared__ T values[kWarps];
    if (laneId() == 0)
      values[threadIdx.x / kWarpSize] = value;
    __syncthreads();
    value = laneId() < kWarps ? values[laneId()] : neutral;
    __syncthreads();
    return value;
  }
};

using Warp = Team<kWarpSize>;

}  // namespace spargo::cuda::spgemm
