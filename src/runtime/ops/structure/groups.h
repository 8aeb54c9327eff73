// CSR and CSC keep their entries in groups, which are rows or columns. Whole groups, and ranges
// within them, are copied with no look at other entries and with no sort.
#pragma once

#include <span>

#include "runtime/core/tensor.h"
#include "runtime/ops/structure/indices.h"

namespace spargo::structure {

struct Groups {
  std::size_t major;  ///< The dimension that numbers the groups.
  Indices starts, coordinates;

  std::size_t minor() const { return 1 - major; }
  /// For a grouped format.
  static Groups of(const Pattern& pattern);
};

bool isGrouped(const Format& format);

/// A matrix in any format from groups, within each of which the coordinates ascend strictly.
Tensor fromGroups(const IndexOps& ops, const Groups& groups, ElementType type,
                  const BufferRef& values, const Shape& shape, const Format& format);

/// The chosen groups of a grouped matrix, cut to the coordinates in [low, high).
Tensor takeGroups(const IndexOps& ops, const Tensor& matrix, const Indices& chosen,
                  std::int64_t low, std::int64_t high, const Format& format);

/// For parts and a format that are grouped alike.
Tensor concatenateGroups(const IndexOps& ops, std::span<const Tensor> parts, std::size_t dimension,
                         const Shape& shape, const Format& format);

}  // namespace spargo::structure
