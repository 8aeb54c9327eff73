#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/ops/structure/assemble.h"

namespace spargo::abi {

/// A sparse tensor that is being built entry by entry, in any order.
class Insertions {
public:
  explicit Insertions(const Tensor& start);

  /// Replaces an earlier entry at these indices, unless the format allows repeats.
  void insert(const std::int64_t* indices, const void* value);
  Tensor finish() const;

private:
  /// The entries that no later one replaces.
  std::vector<std::size_t> survivors() const;

  Format format_;
  EntryList entries_;  ///< Its values are in `values_`.
  std::vector<std::byte> values_;
};

}  // namespace spargo::abi
