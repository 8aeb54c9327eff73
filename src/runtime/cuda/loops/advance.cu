#include <algorithm>

#include "runtime/cuda/kernel_call.h"
#include "runtime/cuda/loops/advance.h"
#include "support/numeric.h"

namespace spargo::cuda {
namespace {

constexpr unsigned kThreads = 256, kWarp = 32;

/// Reads this move's word and those of all later moves before it writes any.
template <typename Word, int kMove = 0, typename PlaceIn>
__device__ void moveWords(const Moves& all, bool going, PlaceIn placeIn) {
  if constexpr (kMove < Moves::kMost) {
    if (kMove >= all.count)
      return;
    const Moves::Move& move = all.moves[kMove];
    const std::uint32_t place = placeIn(move.bytes);
    const bool exists = place < move.bytes / sizeof(Word);
    const Word word = exists ? static_cast<const Word*>(move.from)[place] : 0;
    moveWords<Word, kMove + 1>(all, going, placeIn);
    if (exists && going)
      static_cast<Word*>(move.to)[place] = word;
  }
}

__device__ bool isHostsTurn(Turns& turns) {
  // The clock is slow to read.
  constexpr std::uint32_t kTripsPerLook = 8;
  constexpr int kTurnBits = 26;  // 67 milliseconds.
  if (++turns.trips % kTripsPerLook != 0)
    return false;
  std::uint64_t nanoseconds = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  const auto now = static_cast<std::uint32_t>(nanoseconds >> kTurnBits);
  const std::uint32_t last = turns.lastTime;
  turns.lastTime = now;
  return last != 0 && last != now;
}

/// The first warp of all tests, and takes the bytes after the last whole word of each move.
__global__ void advanceLoop(const __grid_constant__ Moves moves, LoopTest test) {
  const unsigned thread = blockIdx.x * kThreads + threadIdx.x;
  const bool going = !test.going || *test.going;
  if (thread >= kWarp)
    return moveWords<std::uint32_t>(moves, going, [=](std::uint32_t) { return thread - kWarp; });
  if (thread == 0 && test.going != nullptr && (isHostsTurn(*test.turns) || !going))
    cudaGraphSetConditional(test.condition, 0);
  if (moves.hasOddBytes)
    moveWords<std::uint8_t>(moves, going, [=](std::uint32_t all) { return (all & ~3U) + thread; });
}

}  // namespace

void advance(cudaStream_t stream, const Moves& moves, const LoopTest& test) {
  if (moves.count == 0 && !test.going)
    return;
  std::uint32_t words = 0;
  for (int i = 0; i < moves.count; ++i)
    words = std::max(words, moves.moves[i].bytes / 4);
  const void* arguments[] = {&moves, &test};
  KernelShape{reinterpret_cast<const void*>(advanceLoop), dim3(ceilDiv(kWarp + words, kThreads)),
              dim3(kThreads)}
      .launchOn(stream, const_cast<void**>(arguments));
}

}  // namespace spargo::cuda
