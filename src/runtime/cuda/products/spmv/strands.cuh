// Strands as kernels see them. A strand is one lane's share of a row: every so many of its entries.
// A row has a power of two of strands, or if it is very long, whole warps of them. A warp's strands
// are a slice, stored a step at a time. Columns are kept as the gaps along a strand, in 16 bits.
#pragma once

#include <cstdint>

#include "runtime/cuda/products/lanes.cuh"

namespace spargo::cuda {

inline constexpr int kLongestStrand = 32;

/// The gaps of four steps, or their upper halves.
using GapWord = Pack<std::uint16_t, 4>;
inline constexpr int kStepsPerWord = 4;

struct alignas(2) Strand {
  static constexpr int kManyWarps = 2 * kWarpSize;

  std::uint8_t length;
  std::uint8_t span;  ///< How many strands the row has, or kManyWarps. They start at a multiple.
};

struct alignas(16) StrandSlice {
  unsigned firstValueStep, firstWordStep;  ///< In steps of 32 values, and of 32 words.
  int lowestColumn;                        ///< Where each strand's first gap starts.
  unsigned part : 31;                      ///< Which of its row's warps this is.
  unsigned isWide : 1;                     ///< Each word is followed by the upper halves.
};

struct StrandArrays {
  template <typename T>
  __device__ static T* at(T* array, unsigned firstStep) {
    return array + std::int64_t{firstStep} * kWarpSize + threadIdx.x % kWarpSize;
  }

  int count;           ///< Of slices.
  int entriesPerWarp;  ///< A longer row is cut into parts, each with a warp of its own.
  StrandSlice* slices;
  Strand* strands;
  int* rows;  ///< For each strand; -1 past the last.
  GapWord* words;
};

}  // namespace spargo::cuda
