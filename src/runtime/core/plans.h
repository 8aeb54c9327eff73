// What kernels have learnt about one pattern.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/core/stream.h"
#include "runtime/core/type_map.h"

namespace spargo {

class Context;

/// The plans of one pattern on one stream, so a plan may hold scratch memory and vendor
/// descriptors. When memory runs out, a plan is dropped unless its shared_ptr is held.
class Plans : public TypeMap {
public:
  /// Counts a use of the pattern and returns how many came before it.
  std::int64_t countUse() { return uses_++; }

private:
  std::int64_t uses_ = 0;
};

/// A pattern's plans on every stream that has used it.
class PlanStore {
public:
  /// During a capture these are the graph's own: see Capture::plansFor.
  Plans& of(Context& context, std::uint64_t valuesVersion = 0);

private:
  std::shared_ptr<Plans> eagerPlans(Context& context);

  std::mutex mutex_;
  std::vector<std::pair<std::weak_ptr<Stream>, std::shared_ptr<Plans>>> byStream_;
};

}  // namespace spargo
