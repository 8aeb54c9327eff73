// Loads and exchanges among the lanes of a warp, for values of any element type.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "runtime/cuda/launch.cuh"
#include "runtime/kernels/products.h"

namespace spargo::cuda {

template <typename T, typename Index>
struct CsrArrays {
  explicit CsrArrays(const CsrOperand& matrix)
      : rows(static_cast<Index>(matrix.rows)),
        positions(address<const Index>(matrix.positions)),
        coordinates(address<const Index>(matrix.coordinates)),
        values(address<const T>(matrix.values)) {}

  Index rows;
  const Index* positions;
  const Index* coordinates;
  const T* values;
};

/// visitType for the types that have tuned kernels.
template <typename Visitor>
void visitTunedType(ElementType type, Visitor&& visitor) {
  visitKernelType(type, [&]<typename T>() {
    if constexpr (std::is_floating_point_v<SumOf<T>>)
      visitor.template operator()<T>();
    else
      fail(ErrorKind::Internal, "no tuned kernel takes ", type);
  });
}

/// Calls `visitor.template operator()<T, Index>()` for every kernel type and index width.
template <typename Visitor>
void visitTypes(ElementType type, const CsrOperand& matrix, Visitor&& visitor) {
  visitKernelType(type, [&]<typename T>() {
    visitIndexType(matrix, [&]<typename Index>() { visitor.template operator()<T, Index>(); });
  });
}

/// The built-in type of T's size, which CUDA's load functions accept.
template <typename T>
using BitsOf = std::conditional_t<
    sizeof(T) == 1, unsigned char,
    std::conditional_t<
        sizeof(T) == 2, unsigned short,
        std::conditional_t<sizeof(T) == 4, unsigned,
                           std::conditional_t<sizeof(T) == 8, unsigned long long, uint4>>>>;

template <typename To, typename From>
__device__ To sameBits(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof(To));
  return to;
}

/// For data that is read once: it is the first to leave the caches.
template <typename T>
__device__ T loadOnce(const T* from) {
  return sameBits<T>(__ldcs(reinterpret_cast<const BitsOf<T>*>(from)));
}

/// For data that no thread writes and many read.
template <typename T>
__device__ T loadShared(const T* from) {
  return sameBits<T>(__ldg(reinterpret_cast<const BitsOf<T>*>(from)));
}

/// The same for a load that must stay behind awaitEarlierKernels().
template <typename T>
__device__ T loadInOrder(const T* from) {
  return sameBits<T>(*reinterpret_cast<const BitsOf<T>*>(from));
}

/// For data that another block of this launch has written.
template <typename T>
__device__ T loadFromOtherBlock(const T* from) {
  return sameBits<T>(__ldcg(reinterpret_cast<const BitsOf<T>*>(from)));
}

template <typename T>
__device__ void storeOnce(T* to, T value) {
  // Clang, which the linter parses this with, has no __stcs.
#ifdef __NVCC__
  __stcs(reinterpret_cast<BitsOf<T>*>(to), sameBits<BitsOf<T>>(value));
#else
  *to = value;
#endif
}

template <typename T, int kCount>
struct alignas(sizeof(T) * kCount < 16 ? sizeof(T) * kCount : 16) Pack {
  T items[kCount];
};

template <typename Sum, typename T>
__device__ T scaledPack(const TypedScale<Sum>& scale, T element) {
  return scale(element);
}

template <typename Sum, typename T, int kCount>
__device__ Pack<T, kCount> scaledPack(const TypedScale<Sum>& scale, Pack<T, kCount> pack) {
#pragma unroll
  for (T& item : pack.items)
    item = scaledPack(scale, item);
  return pack;
}

/// Scales a batch of loaded elements. The branch takes little time, but it takes registers, so
/// kernels that have none to spare are compiled with and without it.
template <typename Sum, typename T, int kCount>
__device__ void applyScale(const TypedScale<Sum>& scale, T (&elements)[kCount]) {
  if (__builtin_expect(scale.isSet, false))
#pragma unroll
    for (T& element : elements)
      element = scaledPack(scale, element);
}

template <typename T, typename Shuffle>
__device__ T shuffleWords(T value, Shuffle shuffle) {
  struct Words {
    unsigned words[sizeof(T) / 4];
  };
  Words parts = sameBits<Words>(value);
#pragma unroll
  for (unsigned& word : parts.words)
    word = shuffle(word);
  return sameBits<T>(parts);
}

/// The value of lane `source` within each run of `width` lanes. The whole warp takes part.
template <typename T>
__device__ T valueOfLane(T value, int source, int width = kWarpSize) {
  return shuffleWords(value,
                      [=](unsigned word) { return __shfl_sync(kWholeWarp, word, source, width); });
}

/// The value of the lane whose number differs in the bits of `mask`. The whole warp takes part.
template <typename T>
__device__ T valueOfPartner(T value, int mask) {
  return shuffleWords(value,
                      [=](unsigned word) { return __shfl_xor_sync(kWholeWarp, word, mask); });
}

/// The sum over each run of `width` lanes, a power of two, in all of them.
template <typename Sum>
__device__ Sum sumOfLanes(Sum sum, int width = kWarpSize) {
  for (int step = width / 2; step > 0; step /= 2)
    sum += valueOfPartner(sum, step);
  return sum;
}

/// Counts this block's arrival, after it has written its share of a sum, and says whether it is the
/// last of `expected`. The last one resets the counter for the next launch.
__device__ inline bool arrivesLast(unsigned* counter, unsigned expected) {
  // Only the last needs the other half of a fence, which empties the first-level cache.
  unsigned before;
  asm volatile("atom.release.gpu.inc.u32 %0, [%1], %2;"
               : "=r"(before)
               : "l"(counter), "r"(expected - 1)
               : "memory");
  const bool isLast = before == expected - 1;
  if (isLast)
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
  return isLast;
}

/// The first number in [first, end) for which `isBefore` is false, or `end`.
template <typename Index, typename Predicate>
__device__ Index partitionPoint(Index first, Index end, Predicate isBefore) {
  while (first < end) {
    const Index middle = first + (end - first) / 2;
    if (isBefore(middle))
      first = middle + 1;
    else
      end = middle;
  }
  return first;
}

/// The row that holds `entry`, known to be one of firstRow to lastRow.
template <typename Index>
__device__ Index rowOfEntry(const Index* positions, Index firstRow, Index lastRow, Index entry) {
  return partitionPoint(firstRow, lastRow, [=](Index row) { return positions[row + 1] <= entry; });
}

__device__ inline std::int64_t globalThread() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

/// One thread an item.
inline Grid gridOver(std::int64_t items, int threads = 256) {
  return {ceilDiv(items, threads), threads};
}

}  // namespace spargo::cuda
