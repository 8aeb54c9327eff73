// Deals a generated kernel's work out to the host's threads. Where that decides the order of a sum,
// the split follows from the sizes alone, so the bits are the same with any number of threads.

#include "runtime/cpu/generated/scheduler.h"

#include <algorithm>

#include "runtime/cpu/address.h"
#include "support/parallel.h"

namespace spargo::cpu {
namespace {

using generated::Launch;

/// Fewer iterations than this are not worth waking a thread for.
constexpr std::int64_t kSmallestShare = 1 << 14;
constexpr std::int64_t kMostPartials = 256;

void runMap(const Launch& launch) {
  const std::int64_t points = launch.points();
  if (launch.kernel.accumulators == 0) {
    parallelFor(points, kSmallestShare, [&](std::int64_t begin, std::int64_t end) {
      launch.code.work(launch.words, begin, end, 0);
    });
    return;
  }
  const std::int64_t share = std::max(kSmallestShare, ceilDiv(points, kMostPartials));
  const std::int64_t slots = ceilDiv(points, share);
  const DeviceMemory partials = launch.allocatePartials(slots);
  parallelTasks(slots, [&](std::int64_t slot, int) {
    launch.code.work(launch.words, slot * share, std::min(points, (slot + 1) * share), slot);
  });
  launch.code.fold(launch.words, 0, slots, 0);
}

/// `work` is the number of iterations of all tasks together.
void runTasks(const Launch& launch, SpargoHostKernel kernel, std::int64_t tasks, double work) {
  const double tasksPerShare = static_cast<double>(tasks) * kSmallestShare / std::max(work, 1.0);
  const auto grain = static_cast<std::int64_t>(std::clamp<double>(tasksPerShare, 1, tasks));
  parallelFor(tasks, grain,
              [&](std::int64_t begin, std::int64_t end) { kernel(launch.words, begin, end, 0); });
}

void runReduction(const Launch& launch) {
  const std::int64_t points = launch.points();
  const double work = static_cast<double>(points) * static_cast<double>(launch.items());
  if (launch.kernel.driverGivesItems) {
    const EntryView& driver = *launch.driver;
    return runTasks(launch, launch.code.work, driver.groups() * points,
                    work * static_cast<double>(driver.entries() + driver.groups()));
  }
  // Neighbouring points go together, so with few of them the threads must share out the items.
  const std::int64_t pointsTogether = launch.kernel.itemsAdjoin ? 1 : 64;
  const std::int64_t pieces = launch.cutItems(
      std::min(kMostPartials * pointsTogether / points,
               static_cast<std::int64_t>(std::min<double>(work / kSmallestShare, kMostPartials))));
  const DeviceMemory partials = launch.allocatePartials(pieces > 1 ? pieces * points : 0);
  runTasks(launch, launch.code.work, pieces * points, work);
  if (pieces > 1)
    runTasks(launch, launch.code.fold, points, static_cast<double>(pieces * points));
}

class ThreadScheduler final : public generated::Scheduler {
public:
  bool canRun(const SpargoKernelCode& code) const override { return code.work != nullptr; }

  std::int64_t wordOf(DevicePtr pointer) const override {
    return reinterpret_cast<std::int64_t>(address<void>(pointer));
  }

  void run(const Launch& launch) const override {
    ++launch.context.stats().launches;
    if (launch.kernel.reduces)
      runReduction(launch);
    else
      runMap(launch);
  }
};

}  // namespace

generated::Scheduler& scheduler() {
  static ThreadScheduler scheduler;
  return scheduler;
}

}  // namespace spargo::cpu
