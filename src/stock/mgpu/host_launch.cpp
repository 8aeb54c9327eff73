#include "stock/mgpu/host_launch.h"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <vector>

#include "runtime/cpu/address.h"
#include "spargo/abi_kernels.h"
#include "stock/mgpu/library.h"
#include "support/format.h"

namespace spargo::mgpu {
namespace {

// As on the GPUs that Spargo supports, so that a launch that fails there fails here.
constexpr std::int64_t kMostThreads = 1024;
constexpr std::int64_t kMostSharedBytes = 48 << 10;

constexpr std::size_t kStackBytes = 256 << 10;

class Block;

/// A thread with a stack of its own, so that it can wait for the others.
struct Fiber : SpargoThread {
  enum class State { Ready, AtShuffle, AtBarrier, Ended };

  Block* owner = nullptr;
  State state = State::Ended;
  std::int64_t offered = 0, received = 0;
  std::size_t source = 0;
  std::unique_ptr<char[]> stack;
  ucontext_t context{};
};

/// Runs the threads of one block in turn, each until it waits or ends.
class Block {
public:
  Block(SpargoThreadBody body, void* arguments, const SpargoLaunchShape& shape,
        std::int64_t threads)
      : body_(body), arguments_(arguments), fibers_(threads), shared_(shape.sharedBytes) {
    for (std::int64_t i = 0; i < threads; ++i) {
      const auto [x, y, z] = shape.block;
      static_cast<SpargoThread&>(fibers_[i]) = {{i % x, i / x % y, i / (x * y)},
                                                {},
                                                {x, y, z},
                                                {shape.grid[0], shape.grid[1], shape.grid[2]},
                                                i,
                                                shape.sharedBytes};
      fibers_[i].owner = this;
      fibers_[i].stack = std::make_unique_for_overwrite<char[]>(kStackBytes);
    }
  }

  void run(std::int64_t x, std::int64_t y, std::int64_t z) {
    for (Fiber& fiber : fibers_) {
      std::ranges::copy(std::array{x, y, z}, fiber.block);
      getcontext(&fiber.context);
      fiber.context.uc_stack = {.ss_sp = fiber.stack.get(), .ss_size = kStackBytes};
      fiber.context.uc_link = &scheduler_;
      makecontext(&fiber.context, enter, 0);
      fiber.state = Fiber::State::Ready;
    }
    do {
      for (Fiber& fiber : fibers_)
        if (fiber.state == Fiber::State::Ready)
          swapcontext(&scheduler_, &(running = &fiber)->context);
    } while (finishShuffles() || release(Fiber::State::AtBarrier));
  }

  void wait(Fiber& fiber, Fiber::State state) {
    fiber.state = state;
    swapcontext(&fiber.context, &scheduler_);
  }

  void* sharedMemory() { return shared_.data(); }

private:
  static void enter() {
    Fiber& fiber = *running;
    fiber.owner->body_(&fiber, fiber.owner->arguments_);
    fiber.state = Fiber::State::Ended;
  }

  bool finishShuffles() {
    for (std::size_t i = 0; i < fibers_.size(); ++i) {
      const std::size_t source = i - i % kSpargoWarpLanes + fibers_[i].source % kSpargoWarpLanes;
      fibers_[i].received = fibers_[source < fibers_.size() ? source : i].offered;
    }
    return release(Fiber::State::AtShuffle);
  }

  bool release(Fiber::State waiting) {
    bool any = false;
    for (Fiber& fiber : fibers_)
      if (fiber.state == waiting) {
        fiber.state = Fiber::State::Ready;
        any = true;
      }
    return any;
  }

  /// makecontext cannot pass a pointer.
  static inline thread_local Fiber* running = nullptr;

  SpargoThreadBody body_;
  void* arguments_;
  std::vector<Fiber> fibers_;
  std::vector<std::byte> shared_;
  ucontext_t scheduler_{};
};

Fiber& fiberOf(SpargoThread* thread) { return *static_cast<Fiber*>(thread); }

}  // namespace
}  // namespace spargo::mgpu

using namespace spargo;
using namespace spargo::mgpu;

void spargoLaunchOnHost(SpargoThreadBody body, void* arguments, const SpargoLaunchShape* shape) {
  onStream("gpu.launch", nullptr, [&](Context& context) {
    const Shape block(shape->block, shape->block + 3);
    const std::int64_t threads = elementCount(block);
    require(threads <= kMostThreads, "a block of ", describe(block), " has more than ",
            kMostThreads, " threads");
    require(shape->sharedBytes >= 0 && shape->sharedBytes <= kMostSharedBytes, "a block can have ",
            kMostSharedBytes, " bytes of shared memory, not ", shape->sharedBytes);
    if (threads == 0 || elementCount({shape->grid, shape->grid + 3}) == 0)
      return;
    Block runner(body, arguments, *shape, threads);
    for (std::int64_t z = 0; z < shape->grid[2]; ++z)
      for (std::int64_t y = 0; y < shape->grid[1]; ++y)
        for (std::int64_t x = 0; x < shape->grid[0]; ++x)
          runner.run(x, y, z);
    ++context.stats().launches;
  });
}

void spargoThreadBarrier(SpargoThread* thread) {
  fiberOf(thread).owner->wait(fiberOf(thread), Fiber::State::AtBarrier);
}

void spargoThreadShuffle(SpargoThread* thread, void* value, std::int32_t source) {
  Fiber& fiber = fiberOf(thread);
  std::memcpy(&fiber.offered, value, sizeof(fiber.offered));
  fiber.source = source;
  fiber.owner->wait(fiber, Fiber::State::AtShuffle);
  std::memcpy(value, &fiber.received, sizeof(fiber.received));
}

void* spargoThreadSharedMemory(SpargoThread* thread) {
  return fiberOf(thread).owner->sharedMemory();
}

void* spargoThreadAddress(SpargoThread*, void* address) {
  return cpu::address<void>({reinterpret_cast<std::uintptr_t>(address)});
}

void spargoThreadAssert(SpargoThread*, std::int32_t holds, const char* message) {
  if (!holds)
    exitWithFailure("gpu.launch", message);
}
