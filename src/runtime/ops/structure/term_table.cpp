#include "runtime/ops/structure/term_table.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "runtime/ops/structure/entries.h"
#include "runtime/ops/structure/entry_view.h"
#include "runtime/ops/structure/forms.h"
#include "runtime/ops/structure/listing.h"

namespace spargo::structure {
namespace {

constexpr std::int64_t kAny = INT64_MAX;

Indices repeated(const IndexOps& ops, std::int64_t value, std::int64_t count) {
  return ops.add({Indices::iota(count), 0}, value, std::abs(value));
}

Indices coordinatesIn(const IndexOps& ops, const EntryView& view, std::int32_t dimension) {
  return Indices::over(view.coordinates(ops.context(), dimension), view.wideIndices() ? 8 : 4);
}

struct Ranges {
  Indices lows, highs;
};

/// For each row, the view's entries that have the row's keys in the dimensions it is sorted by.
Ranges findRanges(const IndexOps& ops, const EntryView& view,
                  std::span<const std::int32_t> dimensions, std::span<const Indices> keys,
                  std::int64_t rows) {
  const Indices positions = Indices::over(view.positions(), view.wideIndices() ? 8 : 4);
  const Indices groups = view.isGrouped() ? keys[0] : ops.zeros(rows);
  Ranges ranges{ops.gather(positions, groups),
                ops.gather(positions, ops.add({groups}, 1, positions.count))};
  for (std::size_t key = view.isGrouped() ? 1 : 0; key < keys.size(); ++key) {
    const Indices items = coordinatesIn(ops, view, dimensions[key]);
    const auto countBelow = [&](std::int64_t shift) {
      Indices found = Indices::create(rows, positions.bytes);
      ops.forEach(rows, step::Narrow{ops.write(found), ops.read(items), ops.read(ranges.lows),
                                     ops.read(ranges.highs), ops.read(keys[key]), shift});
      return found;
    };
    ranges.lows = countBelow(0);
    ranges.highs = countBelow(1);
  }
  return ranges;
}

}  // namespace

LinearIndex LinearIndex::of(std::int32_t loop, std::size_t loopCount) {
  LinearIndex index{Shape(loopCount)};
  index.factors[loop] = 1;
  return index;
}

std::optional<std::int32_t> LinearIndex::plainLoop() const {
  const auto one = std::ranges::find(factors, 1);
  const bool isPlain = offset == 0 && one != factors.end() &&
                       std::ranges::count(factors, 0) + 1 == std::ssize(factors);
  return isPlain ? std::optional<std::int32_t>(one - factors.begin()) : std::nullopt;
}

TermTable::TermTable(const IndexOps& ops, Shape sizes, Part part)
    : ops_(ops), sizes_(std::move(sizes)), part_(part), columns_(sizes_.size() + 2 + kMaxLevels) {}

std::vector<Indices> TermTable::columnsOf(const Loops& loops) const {
  std::vector<Indices> columns;
  for (const std::int32_t loop : loops)
    columns.push_back(*columns_[loop]);
  return columns;
}

Loops TermTable::unboundLoops(const LinearIndex& index) const {
  Loops loops;
  for (std::int32_t loop = 0; loop < std::ssize(sizes_); ++loop)
    if (index.factors[loop] != 0 && !isBound(loop))
      loops.push_back(loop);
  return loops;
}

std::int32_t TermTable::shortest(const Loops& loops) const {
  return std::ranges::min(loops, {}, [&](std::int32_t loop) { return sizes_[loop]; });
}

/// As if its entries were spread evenly.
double TermTable::estimateGrowth(const JoinOperand& operand) const {
  auto growth = static_cast<double>(operand.pattern->entries());
  for (std::size_t dimension = 0; dimension < operand.indices.size(); ++dimension) {
    const Loops unbound = unboundLoops(operand.indices[dimension]);
    if (unbound.empty())
      growth /= std::max<std::int64_t>(operand.pattern->shape()[dimension], 1);
    else if (unbound.size() > 1)
      growth *= sizes_[shortest(unbound)];
  }
  return growth;
}

Indices TermTable::evaluateBoundPart(const LinearIndex& index) const {
  Indices sum = repeated(ops_, index.offset, rows_);
  for (std::int32_t loop = 0; loop < std::ssize(sizes_); ++loop)
    if (index.factors[loop] != 0 && isBound(loop))
      sum = ops_.add({sum}, {*columns_[loop], index.factors[loop]}, kAny);
  return sum;
}

void TermTable::joinAll(std::vector<JoinOperand> operands) {
  while (!operands.empty()) {
    const auto best = std::ranges::min_element(
        operands, {}, [&](const JoinOperand& operand) { return estimateGrowth(operand); });
    join(*best);
    places().reset();
    operands.erase(best);
  }
}

void TermTable::join(const JoinOperand& operand) {
  const bool isFirst = rows_ == 1 && std::ranges::none_of(columns_, [](const auto& column) {
                         return column.has_value();
                       });
  std::vector<std::int32_t> known, open;
  for (std::int32_t dimension = 0; dimension < std::ssize(operand.indices); ++dimension) {
    const LinearIndex& index = operand.indices[dimension];
    (isFirst || !unboundLoops(index).empty() ? open : known).push_back(dimension);
  }
  for (const std::int32_t dimension : known)
    if (const LinearIndex& index = operand.indices[dimension]; !index.plainLoop())
      keepWithin(evaluateBoundPart(index), operand.pattern->shape()[dimension] - 1);

  const EntryView view = known.empty()
                             ? EntryView(ops_.context(), operand.pattern, {})
                             : EntryView::sortedBy(ops_.context(), operand.pattern, known);
  if (isFirst) {
    rows_ = std::max<std::int64_t>(view.entries() - part_.from, 0);
    const Indices all = Indices::iota(rows_);
    origins() = places() = part_.from == 0 ? all : ops_.add({all}, part_.from, view.entries());
  } else {
    std::vector<Indices> keys;
    for (const std::int32_t dimension : known) {
      const LinearIndex& index = operand.indices[dimension];
      keys.push_back(index.plainLoop() ? *columns_[*index.plainLoop()] : evaluateBoundPart(index));
    }
    const auto [lows, highs] = findRanges(ops_, view, known, keys, rows_);
    const Indices lengths = ops_.add({highs}, {lows, -1}, view.entries());
    if (open.empty()) {
      places() = lows;
      keepRows(ops_.select(rows_, step::Outside{ops_.read(lengths), 0}));
    } else {
      places() = repeatRows(lows, lengths);
    }
  }
  for (const std::int32_t dimension : open)
    coordinates(dimension) = ops_.gather(coordinatesIn(ops_, view, dimension), *places());
  solve(operand, std::move(open));
}

/// Binds the loops that these coordinates tell of. Where one is a sum of two loops, as in a
/// convolution, each index of the shorter gives one of the other.
void TermTable::solve(const JoinOperand& operand, std::vector<std::int32_t> dimensions) {
  while (!dimensions.empty()) {
    const auto easiest = std::ranges::min_element(dimensions, {}, [&](std::int32_t dimension) {
      return unboundLoops(operand.indices[dimension]).size();
    });
    const LinearIndex& index = operand.indices[*easiest];
    const Loops unbound = unboundLoops(index);
    if (unbound.size() > 1) {
      expand({shortest(unbound)});
      continue;
    }
    std::optional<Indices>& rest = coordinates(*easiest);
    if (unbound.empty()) {
      keepWithin(ops_.add({*rest}, {evaluateBoundPart(index), -1}, kAny), 0);
    } else if (const std::int32_t loop = unbound[0]; index.plainLoop()) {
      columns_[loop] = rest;
    } else {
      const std::int64_t factor = std::abs(index.factors[loop]);
      const std::int64_t sign = index.factors[loop] / factor;
      rest = ops_.add({*rest, sign}, {evaluateBoundPart(index), -sign}, kAny);
      keepWithin(*rest, factor * (sizes_[loop] - 1));
      if (factor > 1)
        keepWithin(ops_.digit(*rest, 1, factor), 0);
      columns_[loop] = ops_.digit(*rest, factor, 0);
    }
    rest.reset();
    dimensions.erase(easiest);
  }
}

void TermTable::expand(const Loops& loops) {
  for (const std::int32_t loop : loops) {
    if (isBound(loop))
      continue;
    arrayBytes(rows_, sizes_[loop]);  // Refuses a count that would overflow.
    columns_[loop] = repeatRows(ops_.zeros(rows_), repeated(ops_, sizes_[loop], rows_));
  }
}

void TermTable::keepRows(const Indices& rows) {
  for (std::optional<Indices>& column : columns_)
    if (column)
      column = ops_.gather(*column, rows);
  rows_ = rows.count;
}

void TermTable::keepWithin(const Indices& values, std::int64_t last) {
  keepRows(ops_.select(rows_, step::Inside{ops_.read(values), last}));
}

Indices TermTable::repeatRows(const Indices& starts, const Indices& lengths) {
  const Indices offsets = ops_.offsets(lengths);
  std::int64_t total = ops_.at(offsets, rows_);
  if (total > part_.mostRows && origins()) {
    cutToFit(offsets);
    total = ops_.at(offsets, rows_);
  }
  const Indices shifts = ops_.add({starts.first(rows_)}, {offsets, -1}, kAny);
  const Indices owners = ops_.expand(offsets.first(rows_), total);
  keepRows(owners);
  const Indices perRow = ops_.gather(shifts, owners);
  Indices numbers = Indices::create(total, std::max(starts.bytes, lengths.bytes));
  ops_.forEach(total, step::Affine{ops_.write(numbers), {}, ops_.read(perRow), 1, 1, 0});
  return numbers;
}

/// Drops the rows of the last origins, so that the others, with these offsets, fit the part.
void TermTable::cutToFit(const Indices& offsets) {
  const std::int64_t tooMuch = *ops_.findOutside(offsets, part_.mostRows) - 1;
  const std::int64_t end = std::max(ops_.at(*origins(), tooMuch), ops_.at(*origins(), 0) + 1);
  if (const auto firstDropped = ops_.findOutside(*origins(), end - 1)) {
    next_ = end;
    keepRows(Indices::iota(*firstDropped));
  }
}

void TermTable::fold(const Loops& loops) {
  std::vector<Indices> keys = columnsOf(loops);
  std::ranges::fill(columns_, std::nullopt);
  if (loops.empty()) {
    rows_ = std::min<std::int64_t>(rows_, 1);
    return;
  }
  DistinctEntries distinct =
      sortAndMerge(ops_, std::move(keys), permuted(sizes_, loops), Indices::iota(rows_));
  rows_ = distinct.runs.count;
  for (std::size_t key = 0; key < loops.size(); ++key)
    columns_[loops[key]] = std::move(distinct.keys[key]);
}

void TermTable::append(const TermTable& other) {
  for (std::size_t loop = 0; loop < sizes_.size(); ++loop) {
    if (!columns_[loop])
      continue;
    const Indices both = Indices::create(rows_ + other.rows_, ops_.widthFor(sizes_[loop]));
    const IndexArray all = ops_.write(both);
    copyIndices(ops_, all, 0, *columns_[loop]);
    copyIndices(ops_, all, rows_, *other.columns_[loop]);
    columns_[loop] = both;
  }
  rows_ += other.rows_;
}

Indices TermTable::rankIn(const JoinOperand& operand) {
  join(operand);
  origins().reset();
  IndexOps::Sorted sorted = ops_.sort(*std::exchange(places(), std::nullopt),
                                      operand.pattern->entries(), Indices::iota(rows_));
  keepRows(sorted.payload);
  return std::move(sorted.keys);
}

}  // namespace spargo::structure
