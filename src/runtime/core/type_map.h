#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <typeindex>
#include <utility>

#include "runtime/core/visit.h"

namespace spargo {

/// Objects of any type, found by that type and a number that tells several of one type apart.
/// Safe across threads.
class TypeMap {
public:
  template <typename T>
  std::shared_ptr<T> find(std::int64_t variant = 0) {
    return std::static_pointer_cast<T>(find({typeid(T), variant}));
  }

  /// Adds or replaces. A null item erases.
  template <typename T>
  void put(std::shared_ptr<T> item, std::int64_t variant = 0) {
    exchange({typeid(T), variant}, std::move(item));
  }

  /// The stored T, or else the T that `make()` returns. Racing threads may each make one. It is
  /// never made by a captured graph, so `make` may wait for the device, but must read no operand.
  template <typename T, typename Make>
  std::shared_ptr<T> obtain(std::int64_t variant, Make&& make) {
    std::shared_ptr<T> item = find<T>(variant);
    if (!item) {
      const OutsideCapture outside;
      item = std::shared_ptr<T>(new T(make()));  // NOLINT: make_shared would need T to move.
      put(item, variant);
    }
    return item;
  }

  /// Drops the objects that nobody else holds, and says whether there were any.
  bool dropIdle();

  /// From now on an object that is not found here is moved here from `source`, if that has it.
  void takeMissingFrom(std::weak_ptr<TypeMap> source) { source_ = std::move(source); }

private:
  using Key = std::pair<std::type_index, std::int64_t>;

  std::shared_ptr<void> find(const Key& key);
  std::shared_ptr<void> exchange(const Key& key, std::shared_ptr<void> item);

  std::mutex mutex_;
  std::map<Key, std::shared_ptr<void>> items_;
  std::weak_ptr<TypeMap> source_;
};

}  // namespace spargo
