// Checks of the level arrays that callers bring.
#pragma once

#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/ops/structure/entries.h"

namespace spargo::structure {

struct CheckedArrays {
  Entries entries;
  /// Whether the arrays are a Pattern's as they stand: sorted and distinct where the format says
  /// so, and without gaps.
  bool usable = true;
};

/// Fails on arrays that are broken, before anything reads through them. Cuts spare capacity off
/// those that are usable.
CheckedArrays checkArrays(const IndexOps& ops, const Shape& shape, const Format& format,
                          std::vector<LevelStorage>& levels, BufferRef& values, ElementType type);

/// The first `count` values. Fewer is an error.
BufferRef firstValues(Context& context, const BufferRef& values, ElementType type,
                      std::int64_t count);

}  // namespace spargo::structure
