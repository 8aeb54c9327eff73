#include "runtime/ops/structure/entry_view.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/ops/structure/csr_form.h"
#include "runtime/ops/structure/kept.h"
#include "runtime/ops/structure/level_walk.h"

namespace spargo {

using namespace structure;

namespace {

using Dimensions = std::vector<std::int32_t>;

struct Layout {
  Indices positions;
  std::int64_t entries;
  ValueMap values;
};

/// The given dimensions, then the others as they are stored, which spares most sorts.
Dimensions sortOrder(const Format& format, Dimensions grouped) {
  for (const Level& level : format.levels) {
    if (std::ranges::count(grouped, level.dimension) == 0)
      grouped.push_back(level.dimension);
  }
  return grouped;
}

bool isLoose(const Format& format) {
  return std::ranges::any_of(
      format.levels, [](const Level& level) { return level.kind == LevelKind::LooseCompressed; });
}

Layout layOut(const IndexOps& ops, const Pattern& pattern, const Dimensions& sorted,
              const Dimensions& grouped, std::int32_t width) {
  const Format& format = pattern.format();
  if (sorted.empty() && !mayRepeat(format) && !isLoose(format)) {
    const Indices bounds = ops.add({Indices::iota(2), pattern.entries()}, 0, pattern.entries());
    return {ops.stored(bounds, width), pattern.entries(), ValueMap(pattern.entries())};
  }
  const Dimensions order = sortOrder(format, sorted);
  const Entries entries = entriesOf(ops, pattern);
  const DistinctEntries distinct = sortAndMerge(ops, permuted(entries.coordinates, order),
                                                permuted(pattern.shape(), order), entries.sources);
  const std::int64_t count = distinct.runs.count;
  const Shape sizes = permuted(pattern.shape(), grouped);
  const Indices groups =
      linearIndex(ops, std::span(distinct.keys).first(grouped.size()), sizes, count);
  return {ops.stored(ops.compress(groups, elementCount(sizes)), width), count,
          ValueMap(distinct, pattern.entries(), Indices::iota(count), count)};
}

}  // namespace

struct EntryView::Grouping {
  Layout layout;
  std::int32_t csrRows = -1;  ///< The dimension that a csrView groups by.
  Kept<std::int32_t, BufferRef> coordinates;
};

EntryView::EntryView(Context& context, PatternRef pattern, std::span<const std::int32_t> dimensions)
    : EntryView(context, std::move(pattern), dimensions, dimensions.size()) {}

EntryView EntryView::sortedBy(Context& context, const PatternRef& pattern,
                              std::span<const std::int32_t> dimensions) {
  const Level& first = pattern->format().levels.front();
  const bool groups = (first.kind == LevelKind::Dense && first.dimension == dimensions[0]) ||
                      affordsPositions(pattern->shape()[dimensions[0]], pattern->entries());
  return {context, pattern, dimensions, groups ? 1U : 0U};
}

EntryView::EntryView(Context& context, PatternRef pattern, std::span<const std::int32_t> dimensions,
                     std::size_t groupCount)
    : pattern_(std::move(pattern)), isGrouped_(groupCount > 0) {
  const Dimensions sorted(dimensions.begin(), dimensions.end());
  const Dimensions grouped(sorted.begin(), sorted.begin() + groupCount);
  for (const std::int32_t dimension : sorted) {
    if (dimension < 0 || std::cmp_greater_equal(dimension, pattern_->shape().size()) ||
        std::ranges::count(sorted, dimension) > 1)
      fail(ErrorKind::Internal, "cannot group a ", describe(pattern_->shape()),
           " tensor by dimension ", dimension);
  }
  const IndexOps ops(context);
  const std::int32_t width =
      viewWidth(ops, *pattern_, elementCount(permuted(pattern_->shape(), grouped)));
  std::shared_ptr<const CsrForm> csr;
  if (pattern_->shape().size() == 2 && grouped.size() == 1) {
    csr = csrForm(ops, *pattern_, grouped[0] == 1);
    csr_ = csr->patternOr(pattern_);
  }

  using Groupings = Kept<std::pair<Dimensions, std::size_t>, Grouping>;
  const auto kept = pattern_->derived().obtain<Groupings>(width, [] { return Groupings{}; });
  const Dimensions order = sorted.empty() ? sorted : sortOrder(pattern_->format(), sorted);
  grouping_ = kept->obtain({order, groupCount}, [&]() -> Grouping {
    if (!csr)
      return {layOut(ops, *pattern_, sorted, grouped, width)};
    return {{Indices::over(csr_->levels()[1].positions, width), csr_->entries(), csr->form.values},
            grouped[0]};
  });
}

std::int64_t EntryView::groups() const { return grouping_->layout.positions.count - 1; }
std::int64_t EntryView::entries() const { return grouping_->layout.entries; }
bool EntryView::wideIndices() const { return grouping_->layout.positions.bytes == 8; }
bool EntryView::isStorageOrder() const { return grouping_->layout.values.isIdentity(); }
const BufferRef& EntryView::positions() const { return grouping_->layout.positions.buffer; }

BufferRef EntryView::coordinates(Context& context, std::int32_t dimension) const {
  if (csr_ && dimension != grouping_->csrRows)
    return csr_->levels()[1].coordinates;
  return *grouping_->coordinates.obtain(dimension, [&] {
    const IndexOps ops(context);
    const Layout& layout = grouping_->layout;
    if (csr_)
      return ops.stored(ops.expand(layout.positions, layout.entries), layout.positions.bytes)
          .buffer;

    // Sources count the gaps of a loose level, which the list of entries leaves out.
    const Entries entries = entriesOf(ops, *pattern_);
    Indices byPlace = entries.coordinates.at(dimension);
    if (!entries.sources.isIota()) {
      const Indices inOrder = ops.stored(byPlace, layout.positions.bytes);
      byPlace = Indices::create(pattern_->entries(), inOrder.bytes);
      ops.forEach(inOrder.count, step::Move{ops.write(byPlace).data,
                                            ops.read(inOrder).data,
                                            inOrder.bytes,
                                            ops.read(entries.sources),
                                            {}});
    }
    return ops.stored(ops.gather(byPlace, layout.values.firstSources(ops)), layout.positions.bytes)
        .buffer;
  });
}

BufferRef EntryView::values(Context& context, const Tensor& tensor, ElementType type) const {
  return grouping_->layout.values.applyKept(IndexOps(context), tensor, type, false);
}

Tensor EntryView::restore(Context& context, ElementType type, const BufferRef& values) const {
  return {type, pattern_, grouping_->layout.values.revert(IndexOps(context), type, values)};
}

}  // namespace spargo
