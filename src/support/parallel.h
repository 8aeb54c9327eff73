// All host threading goes through here. OMP_NUM_THREADS sets the thread count.
#pragma once

#include <cstdint>

#include "support/function_ref.h"

namespace spargo {

int threadCount();

/// Idle threads spin for a while, which slows a thread that shares their core. This puts them to
/// sleep until there is work again.
void restThreads();

/// Runs `task(index, thread)` for each index below `tasks`, handed out to threads as they become
/// free. `thread` is below threadCount() and no two tasks run under one number at once. The first
/// exception is rethrown when all tasks have ended.
void parallelTasks(std::int64_t tasks, FunctionRef<void(std::int64_t, int)> task);

/// Runs `body(begin, end)` over pieces of [0, count) that hold at least `grain` items each.
void parallelFor(std::int64_t count, std::int64_t grain,
                 FunctionRef<void(std::int64_t, std::int64_t)> body);

}  // namespace spargo
