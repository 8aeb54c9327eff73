#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/core/visit.h"

namespace spargo::structure {

/// A few items found by keys that only compare equal, for Pattern::derived. Safe across threads.
template <typename Key, typename Item>
class Kept {
public:
  /// The item under `key`, which `make()` returns the first time.
  template <typename Make>
  std::shared_ptr<Item> obtain(const Key& key, Make make) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [keptKey, item] : items_) {
      if (keptKey == key)
        return item;
    }
    const OutsideCapture outside;
    std::shared_ptr<Item> item(new Item(make()));
    items_.emplace_back(key, item);
    return item;
  }

private:
  std::mutex mutex_;
  std::vector<std::pair<Key, std::shared_ptr<Item>>> items_;
};

}  // namespace spargo::structure
