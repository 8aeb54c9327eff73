#include "support/parallel.h"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>

#include "support/numeric.h"

namespace spargo {

int threadCount() { return omp_get_max_threads(); }

void restThreads() { omp_pause_resource_all(omp_pause_soft); }

void parallelTasks(std::int64_t tasks, FunctionRef<void(std::int64_t, int)> task) {
  if (tasks <= 1 || threadCount() == 1) {
    for (std::int64_t index = 0; index < tasks; ++index)
      task(index, 0);
    return;
  }
  std::exception_ptr firstFailure;
  // OpenMP's own dynamic schedule takes microseconds to start. A thread's first task is always the
  // same, so a small matrix stays in its cache.
  std::atomic<std::int64_t> taken = 0;
#pragma omp parallel
  for (std::int64_t index = omp_get_thread_num(); index < tasks;
       index = omp_get_num_threads() + taken.fetch_add(1, std::memory_order_relaxed)) {
    try {
      task(index, omp_get_thread_num());
    } catch (...) {
#pragma omp critical(spargo_first_failure)
      if (!firstFailure)
        firstFailure = std::current_exception();
    }
  }
  if (firstFailure)
    std::rethrow_exception(firstFailure);
}

void parallelFor(std::int64_t count, std::int64_t grain,
                 FunctionRef<void(std::int64_t, std::int64_t)> body) {
  if (count <= 0)
    return;
  // A few pieces a thread even out unequal work at little cost.
  constexpr std::int64_t kPiecesPerThread = 4;
  const std::int64_t piece = std::max(grain, ceilDiv(count, threadCount() * kPiecesPerThread));
  parallelTasks(ceilDiv(count, piece), [&](std::int64_t index, int) {
    body(index * piece, std::min(count, (index + 1) * piece));
  });
}

}  // namespace spargo
