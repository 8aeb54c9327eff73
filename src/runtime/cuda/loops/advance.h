// The kernel that stands between two trips of a loop on the device.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace spargo::cuda {

/// Copies what a trip left in new memory to where the trip looks for it. Two tensors may have
/// traded places, so the copies happen as if all at once. Addresses are aligned to 4 bytes.
struct Moves {
  static constexpr int kMost = 24;
  struct Move {
    void* to;
    const void* from;
    std::uint32_t bytes;
  };
  Move moves[kMost];
  int count = 0;
  bool hasOddBytes = false;  ///< Whether a size is no multiple of 4.
};

/// The host gets a turn several times a second, to see to signals: the graph then ends although the
/// loop goes on.
struct alignas(8) Turns {
  std::uint32_t trips, lastTime;
};

/// Whether a graph's loop goes on.
struct LoopTest {
  const bool* going = nullptr;
  cudaGraphConditionalHandle condition = 0;
  Turns* turns = nullptr;
};

/// With a test, the moves are made only if `going` holds, which none of them may write.
void advance(cudaStream_t stream, const Moves& moves, const LoopTest& test = {});

}  // namespace spargo::cuda
