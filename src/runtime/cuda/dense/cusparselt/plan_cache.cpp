#include "runtime/cuda/dense/cusparselt/plan_cache.h"

#include <algorithm>
#include <list>
#include <tuple>

#include "runtime/core/capture.h"
#include "runtime/cuda/cuda_device.h"
#include "runtime/cuda/handles.h"

namespace spargo::cuda {
namespace {

constexpr std::size_t kMostPlans = 64;

/// A search takes seconds, and a small product has the time of a launch with any algorithm. On a
/// tiny matrix, version 0.8 also tries kernels that fault, which ends all work on the device.
bool isWorthSearching(const DenseOperand& weights) {
  constexpr std::int64_t kLeastSide = 1024;
  return std::min(weights.rows, weights.columns) >= kLeastSide;
}

auto keyOf(const LtProduct& product) {
  return std::tuple(product.a.rows, product.a.columns, product.b.columns, product.a.type,
                    product.b.columnMajor, product.c.columnMajor);
}

struct KeptPlan {
  decltype(keyOf({})) key;
  std::shared_ptr<LtPlan> plain;
  std::shared_ptr<LtPlan> fastest;  ///< Null until the search.
};

/// The last one used comes first.
using KeptPlans = std::list<std::shared_ptr<KeptPlan>>;

std::shared_ptr<KeptPlan> entryFor(Context& context, const LtProduct& product) {
  const auto plans = context.constants().obtain<KeptPlans>(0, [] { return KeptPlans(); });
  const auto key = keyOf(product);
  if (const auto found = std::ranges::find(*plans, key, &KeptPlan::key); found != plans->end())
    plans->splice(plans->begin(), *plans, found);
  else
    plans->push_front(std::make_shared<KeptPlan>(KeptPlan{key}));
  if (plans->size() > kMostPlans)
    plans->pop_back();
  return plans->front();
}

float milliseconds(Context& context, const LtHandle& handle, LtPlan& plan,
                   const LtProduct& product) {
  constexpr int kRuns = 4;
  const OwnedEvent start = createEvent(cudaEventDefault), end = createEvent(cudaEventDefault);
  plan.run(context, handle, product);
  SPARGO_CUDA(cudaEventRecord, start.get(), streamOf(context));
  for (int run = 0; run < kRuns; ++run)
    plan.run(context, handle, product);
  SPARGO_CUDA(cudaEventRecord, end.get(), streamOf(context));
  SPARGO_CUDA(cudaEventSynchronize, end.get());
  float elapsed = 0;
  SPARGO_CUDA(cudaEventElapsedTime, &elapsed, start.get(), end.get());
  return elapsed;
}

/// For a column-major output, the last of version 0.8's algorithms hang or fault, and its own
/// search would try them.
int algorithmsToTry(const LtHandle& handle, LtPlan& plan, const LtProduct& product) {
  constexpr int kMostForColumns = 16;
  const int count = plan.algorithmCount(handle);
  return product.c.columnMajor ? std::min(count / 2, kMostForColumns) : count;
}

std::shared_ptr<LtPlan> findFastest(Context& context, const LtHandle& handle,
                                    const std::shared_ptr<LtPlan>& plain, LtProduct trial) {
  const DeviceMemory output =
      context.allocate(trial.c.rows * trial.c.columns * sizeOf(trial.c.type));
  context.queue().setBytes(output.get(), 0, output.bytes());
  trial.c.values = output.get();
  std::shared_ptr<LtPlan> fastest = plain;
  float shortest = milliseconds(context, handle, *plain, trial);
  for (int algorithm = 1; algorithm < algorithmsToTry(handle, *plain, trial); ++algorithm) {
    auto plan = std::make_shared<LtPlan>(handle, trial, algorithm);
    if (const float time = milliseconds(context, handle, *plan, trial); time < shortest) {
      shortest = time;
      fastest = std::move(plan);
    }
  }
  return fastest;
}

}  // namespace

std::shared_ptr<LtPlan> planFor(Context& context, const LtHandle& handle, const LtProduct& product,
                                bool repeated) {
  const std::shared_ptr<KeptPlan> kept = entryFor(context, product);
  const bool cameBack = kept->plain != nullptr;
  if (!cameBack)
    kept->plain = std::make_shared<LtPlan>(handle, product);
  keepForGraph(kept);
  // A choice made by timing could differ from run to run, and the order of the sums with it.
  if (context.options().deterministic || !(cameBack || repeated) || !isWorthSearching(product.a))
    return kept->plain;
  if (!kept->fastest && Capture::underWay())
    return kept->plain;
  if (!kept->fastest) {
    try {
      kept->fastest = findFastest(context, handle, kept->plain, product);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::OutOfMemory)
        throw;
      kept->fastest = kept->plain;
    }
  }
  return kept->fastest;
}

}  // namespace spargo::cuda
