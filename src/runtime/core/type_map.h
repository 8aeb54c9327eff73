#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <typeindex>
#include <utility>

namespace spargo {

/// Objects of any type, found by that type and a number that tells several of one type apart.
/// Safe across threads.
class TypeMap {
public:
  template <typename T>
  std::shared_ptr<T> find(std::int64_t variant = 0) const {
    const std::scoped_lock lock(mutex_);
    const auto found = items_.find({typeid(T), variant});
    return found == items_.end() ? nullptr : std::static_pointer_cast<T>(found->second);
  }

  /// Adds or replaces. A null item erases.
  template <typename T>
  void put(std::shared_ptr<T> item, std::int64_t variant = 0) {
    std::shared_ptr<void> replaced = std::move(item);
    const std::scoped_lock lock(mutex_);
    items_[{typeid(T), variant}].swap(replaced);
  }

  /// The stored T, or else the T that `make()` returns. Racing threads may each make one.
  template <typename T, typename Make>
  std::shared_ptr<T> obtain(std::int64_t variant, Make&& make) {
    std::shared_ptr<T> item = find<T>(variant);
    if (!item) {
      item = std::shared_ptr<T>(new T(make()));  // NOLINT: make_shared would need T to move.
      put(item, variant);
    }
    return item;
  }

  /// Drops the objects that nobody else holds, and says whether there were any.
  bool dropIdle() {
    const std::scoped_lock lock(mutex_);
    return std::erase_if(items_, [](const auto& item) { return item.second.use_count() == 1; }) > 0;
  }

private:
  mutable std::mutex mutex_;
  std::map<std::pair<std::type_index, std::int64_t>, std::shared_ptr<void>> items_;
};

}  // namespace spargo
