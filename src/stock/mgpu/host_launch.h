// Runs a program's own kernels on a device that is no GPU. Spargo's compiler turns each kernel into
// a host function that does one thread's work, and that calls the spargoThread* functions.
#pragma once

#include <cstdint>

/// What a thread's code reads. The compiler knows the order of the fields.
struct SpargoThread {
  std::int64_t thread[3], block[3], blockSize[3], gridSize[3];
  std::int64_t linearThread;
  std::int64_t sharedBytes;
};

using SpargoThreadBody = void (*)(SpargoThread* thread, void* arguments);

struct SpargoLaunchShape {
  std::int64_t grid[3], block[3];
  std::int64_t sharedBytes;
};

#pragma GCC visibility push(default)
extern "C" {

/// Returns when all threads have ended.
void spargoLaunchOnHost(SpargoThreadBody body, void* arguments, const SpargoLaunchShape* shape);

void spargoThreadBarrier(SpargoThread* thread);
/// Replaces the eight bytes at `value` by those that the lane `source` of this warp passes.
void spargoThreadShuffle(SpargoThread* thread, void* value, std::int32_t source);
/// The block's dynamic shared memory.
void* spargoThreadSharedMemory(SpargoThread* thread);
/// Where the host finds what the device has at this address.
void* spargoThreadAddress(SpargoThread* thread, void* address);
void spargoThreadAssert(SpargoThread* thread, std::int32_t holds, const char* message);
}
#pragma GCC visibility pop
