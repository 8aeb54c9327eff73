// A tensor's entries as lists of coordinates: the form between any two formats.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/ops/structure/indices.h"
#include "support/format.h"

namespace spargo::structure {

struct Entries {
  std::vector<Indices> coordinates;  ///< One array a dimension.
  Indices sources;                   ///< Each entry's place among the values.
};

/// Entries of which no two are at one place.
struct DistinctEntries {
  std::vector<Indices> keys;
  /// The places among the values, with those of one entry side by side.
  Indices sources;
  /// Where each entry starts in `sources`: 0, 1, 2, ... if none had been repeated.
  Indices runs;
  /// Whether some entry was repeated too often for one thread to fold.
  bool hasLongRuns = false;
};

/// Sorts by the keys, most significant first, and merges entries whose keys are equal. Each key is
/// below its size. Keys by which the entries are in order already cost no sort.
DistinctEntries sortAndMerge(const IndexOps& ops, std::vector<Indices> keys, const Shape& sizes,
                             const Indices& sources, bool mayRepeat = true);

/// The coordinate of each entry at each level of the format.
std::vector<Indices> levelKeys(const IndexOps& ops, std::span<const Indices> coordinates,
                               const Format& format);

/// The row-major linear index over the keys.
Indices linearIndex(const IndexOps& ops, std::span<const Indices> keys, const Shape& sizes,
                    std::int64_t count);

/// Whether a tensor in this format may store two entries at one place.
bool mayRepeat(const Format& format);

}  // namespace spargo::structure
