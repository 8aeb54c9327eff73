// From sorted entries to a pattern's arrays, one level at a time.
#pragma once

#include <span>

#include "runtime/core/tensor.h"
#include "runtime/ops/structure/indices.h"

namespace spargo::structure {

struct BuiltPattern {
  PatternRef pattern;
  /// Each entry's place among the pattern's values. The places left over are padding.
  Indices slots;
};

/// `keys` holds the coordinates at each level of entries that ascend strictly.
BuiltPattern buildPattern(const IndexOps& ops, const Shape& shape, const Format& format,
                          std::span<const Indices> keys);

/// A level's arrays in the format's widths. An index past its width is an error. `positions` is
/// ignored at a level that has none, and `size` is the level's.
LevelStorage storeLevel(const IndexOps& ops, const Format& format, const Level& level,
                        std::int64_t size, const Indices& positions, const Indices& coordinates);

bool hasPositions(const Level& level);

/// The error for data that is not `stored`:`size`, in the group that starts at `position`.
[[noreturn]] void failCrowdedGroup(std::int32_t stored, std::int64_t size, const Shape& position);

}  // namespace spargo::structure
