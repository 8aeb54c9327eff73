#include "runtime/core/plans.h"

#include "runtime/core/capture.h"
#include "runtime/core/context.h"

namespace spargo {

Plans& PlanStore::of(Context& context, std::uint64_t valuesVersion) {
  const std::shared_ptr<Plans> eager = eagerPlans(context);
  Capture* capture = Capture::recording(context.queue());
  return capture ? capture->plansFor(eager, valuesVersion) : *eager;
}

std::shared_ptr<Plans> PlanStore::eagerPlans(Context& context) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(byStream_, [](const auto& entry) { return entry.first.expired(); });
  for (const auto& [stream, plans] : byStream_)
    if (stream.lock() == context.stream())
      return plans;

  const auto& plans = byStream_.emplace_back(context.stream(), std::make_shared<Plans>()).second;
  context.watch(plans);
  return plans;
}

}  // namespace spargo
