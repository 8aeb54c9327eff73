#include "runtime/core/type_map.h"

namespace spargo {

bool TypeMap::dropIdle() {
  const std::scoped_lock lock(mutex_);
  return std::erase_if(items_, [](const auto& item) { return item.second.use_count() == 1; }) > 0;
}

std::shared_ptr<void> TypeMap::find(const Key& key) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = items_.find(key); found != items_.end())
    return found->second;
  const std::shared_ptr<TypeMap> source = source_.lock();
  return source ? items_[key] = source->exchange(key, nullptr) : nullptr;
}

std::shared_ptr<void> TypeMap::exchange(const Key& key, std::shared_ptr<void> item) {
  const std::scoped_lock lock(mutex_);
  return std::exchange(items_[key], std::move(item));
}

}  // namespace spargo
