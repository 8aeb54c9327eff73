// Kernels in which a thread waits for the results of earlier threads of the same launch.
//
// They cannot hang. Work is handed out in order to blocks that are already running, so the earliest
// unfinished item never waits, however few blocks the card has room for. And a result is its own
// signal: its memory starts with all bits set, which no result is allowed to have.
#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/cuda/products/lanes.cuh"
#include "runtime/kernels/solve_steps.h"

namespace spargo::cuda {

inline constexpr int kWaitingThreads = 128;
/// So many levels ahead of the one at work, warps have time to load what they will need.
inline constexpr int kLevelsInFlight = 16;
inline constexpr std::uint8_t kPendingByte = 0xff;

template <typename Index>
Rows<Index> rowsOf(const CsrOperand& matrix) {
  return {static_cast<Index>(matrix.rows), address<const Index>(matrix.positions),
          address<const Index>(matrix.coordinates)};
}

/// Blocks for `tickets` tickets, of which about `useful` can make progress at once. More would
/// only ask the cache for results that are not there.
inline Grid waitingGrid(const Context& context, std::int64_t tickets, std::int64_t useful) {
  const cudaDeviceProp& card = deviceOf(context).properties();
  const std::int64_t resident =
      card.multiProcessorCount * (card.maxThreadsPerMultiProcessor / kWaitingThreads);
  return {std::min({tickets, resident, std::max<std::int64_t>(useful, 8)}), kWaitingThreads};
}

/// Has the block run `work(ticket)` for tickets below `count`. The counter starts as pending.
template <typename Work>
__device__ void forEachTicket(unsigned long long* counter, std::int64_t count, Work work) {
  __shared__ std::int64_t drawn;
  for (;;) {
    if (threadIdx.x == 0)
      drawn = static_cast<std::int64_t>(atomicAdd(counter, 1) + 1);
    __syncthreads();
    const std::int64_t ticket = drawn;
    __syncthreads();
    if (ticket >= count)
      return;
    work(ticket);
  }
}

template <typename T>
__device__ bool isPending(T value) {
  if constexpr (kIsComplex<T>)
    return isPending(value.re) || isPending(value.im);
  else
    return sameBits<BitsOf<T>>(value) == ~BitsOf<T>{0};
}

/// What is there now, which may be pending.
template <typename T>
__device__ T peek(const T* from) {
  if constexpr (kIsComplex<T>) {
    return {peek(&from->re), peek(&from->im)};
  } else {
    BitsOf<T> bits;
    // NOLINTNEXTLINE(bugprone-branch-clone): it does not look inside assembly.
    if constexpr (sizeof(T) == 4)
      asm volatile("ld.relaxed.gpu.global.b32 %0, [%1];" : "=r"(bits) : "l"(from));
    else
      asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(bits) : "l"(from));
    return sameBits<T>(bits);
  }
}

template <typename T>
__device__ T await(const T* from) {
  T value = peek(from);
  while (isPending(value))
    value = peek(from);
  return value;
}

/// A NaN that looks pending becomes another NaN.
template <typename T>
__device__ void publish(T* to, T value) {
  if constexpr (kIsComplex<T>) {
    publish(&to->re, value.re);
    publish(&to->im, value.im);
  } else {
    const BitsOf<T> bits = sameBits<BitsOf<T>>(value) - (isPending(value) ? 1 : 0);
    // NOLINTNEXTLINE(bugprone-branch-clone): it does not look inside assembly.
    if constexpr (sizeof(T) == 4)
      asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" : : "l"(to), "r"(bits) : "memory");
    else
      asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" : : "l"(to), "l"(bits) : "memory");
  }
}

}  // namespace spargo::cuda
