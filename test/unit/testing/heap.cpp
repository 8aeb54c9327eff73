#include "testing/heap.h"

#include <atomic>
#include <cstdlib>
#include <new>

#include "runtime/core/faults.h"

namespace {

std::atomic<std::int64_t> liveBlocks;

}  // namespace

std::int64_t spargo::testing::liveHeapBlocks() { return liveBlocks; }

#ifndef __SANITIZE_THREAD__

void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  void* block =
      spargo::faults::strike(spargo::testing::kOperatorNew) ? nullptr : std::malloc(bytes);
  liveBlocks.fetch_add(block != nullptr, std::memory_order_relaxed);
  return block;
}

void* operator new(std::size_t bytes) {
  if (void* block = operator new(bytes, std::nothrow))
    return block;
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept {
  liveBlocks.fetch_sub(block != nullptr, std::memory_order_relaxed);
  std::free(block);
}

void operator delete(void* block, std::size_t) noexcept { operator delete(block); }

#endif
