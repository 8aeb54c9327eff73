#include "runtime/abi/insertions.h"

#include <algorithm>
#include <compare>
#include <cstring>
#include <numeric>

namespace spargo::abi {

Insertions::Insertions(const Tensor& start) : format_(start.format()), entries_(toEntries(start)) {
  const auto values = entries_.values->read<std::byte>();
  values_.assign(values.begin(), values.end());
  entries_.values.reset();
}

void Insertions::insert(const std::int64_t* indices, const void* value) {
  for (auto& coordinates : entries_.coordinates)
    coordinates.push_back(*indices++);
  const auto* bytes = static_cast<const std::byte*>(value);
  values_.insert(values_.end(), bytes, bytes + sizeOf(entries_.type));
}

std::vector<std::size_t> Insertions::survivors() const {
  std::vector<std::size_t> order(values_.size() / sizeOf(entries_.type));
  std::iota(order.begin(), order.end(), 0);
  if (!format_.levels.back().unique)
    return order;

  const auto compare = [&](std::size_t left, std::size_t right) {
    for (const auto& coordinates : entries_.coordinates)
      if (coordinates[left] != coordinates[right])
        return coordinates[left] <=> coordinates[right];
    return std::strong_ordering::equal;
  };
  // The latest of equal entries comes first, which is the one that std::unique keeps.
  const auto before = [&](std::size_t left, std::size_t right) {
    const auto ordering = compare(left, right);
    return ordering == 0 ? left > right : ordering < 0;
  };
  if (!std::is_sorted(order.begin(), order.end(), before))
    std::sort(order.begin(), order.end(), before);
  order.erase(std::unique(order.begin(), order.end(),
                          [&](auto left, auto right) { return compare(left, right) == 0; }),
              order.end());
  return order;
}

Tensor Insertions::finish() const {
  const std::vector<std::size_t> kept = survivors();
  const std::size_t item = sizeOf(entries_.type);
  EntryList list{entries_.shape, {}, entries_.type, Buffer::create(kept.size() * item)};
  for (const auto& coordinates : entries_.coordinates) {
    auto& picked = list.coordinates.emplace_back(kept.size());
    std::ranges::transform(kept, picked.begin(), [&](std::size_t i) { return coordinates[i]; });
  }
  const auto values = list.values->write<std::byte>();
  for (std::size_t i = 0; i < kept.size(); ++i)
    std::memcpy(&values[i * item], &values_[kept[i] * item], item);
  return fromEntries(std::move(list), format_);
}

}  // namespace spargo::abi
