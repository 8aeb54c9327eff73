// Generated kernels know one sparse form: a list of entries in groups. This gives it for a sparse
// tensor of any rank and format.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"

namespace spargo {

/// Whether an array with a position for each of so many groups is in proportion to the entries.
inline bool affordsPositions(std::int64_t groups, std::int64_t entries) {
  return groups / 16 <= entries + (1 << 12);
}

/// A pattern's entries, free of duplicates, grouped by the row-major linear index over some of its
/// dimensions. The arrays are made once and kept with the pattern, so a view is cheap to make
/// again. For a matrix and one dimension they are those of the csrView.
class EntryView {
public:
  /// With no dimensions there is one group, in storage order unless the format may repeat entries.
  EntryView(Context& context, PatternRef pattern, std::span<const std::int32_t> dimensions);

  /// For searching: the entries ascend in these dimensions, then in the others as the levels first
  /// name them. They are grouped by the first only if that costs little, or the format has it so.
  static EntryView sortedBy(Context& context, const PatternRef& pattern,
                            std::span<const std::int32_t> dimensions);

  bool isGrouped() const { return isGrouped_; }
  std::int64_t groups() const;
  std::int64_t entries() const;
  /// Whether positions and coordinates are int64_t rather than int32_t, by CsrOperand's rule.
  bool wideIndices() const;
  /// Whether values and restore move nothing, as the pattern stores its entries in this order.
  bool isStorageOrder() const;
  /// The csrView's pattern for a matrix and one dimension; null otherwise.
  const PatternRef& csr() const { return csr_; }

  /// groups() + 1 of them.
  const BufferRef& positions() const;
  /// One for each entry, made on first use.
  BufferRef coordinates(Context& context, std::int32_t dimension) const;

  /// The values of a tensor over this view's pattern, in the view's order and of `type`. Reordered
  /// or cast values are kept until the tensor's values change.
  BufferRef values(Context& context, const Tensor& tensor, ElementType type) const;
  /// The way back: a tensor over the pattern, from values in the view's order.
  Tensor restore(Context& context, ElementType type, const BufferRef& values) const;

private:
  struct Grouping;

  /// Grouped by the first `groupCount` of the dimensions, and sorted by all.
  EntryView(Context& context, PatternRef pattern, std::span<const std::int32_t> dimensions,
            std::size_t groupCount);

  PatternRef pattern_;
  bool isGrouped_;
  PatternRef csr_;
  std::shared_ptr<Grouping> grouping_;
};

}  // namespace spargo
