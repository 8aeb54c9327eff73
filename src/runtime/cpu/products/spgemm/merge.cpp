// Merging, selecting and combining entries on the CPU.
#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "runtime/cpu/products/spgemm/kernels.h"
#include "support/parallel.h"

namespace spargo::cpu {
namespace {

constexpr std::int64_t kGrain = 1 << 14;

/// The first number in [0, end) of which `reached` holds, or else `end`.
std::int64_t firstThat(std::int64_t end, FunctionRef<bool(std::int64_t)> reached) {
  std::int64_t first = 0;
  while (first < end) {
    const std::int64_t middle = first + (end - first) / 2;
    if (reached(middle))
      end = middle;
    else
      first = middle + 1;
  }
  return first;
}

/// Walks two patterns in step, in pieces of equal entry counts that may begin inside a row.
template <typename Index>
class MergeWalk {
public:
  MergeWalk(const CsrOperand& left, const CsrOperand& right, MergeKind kind)
      : left_(typedCsr<Index>(left)), right_(typedCsr<Index>(right)), kind_(kind), cuts_(1) {
    for (std::int64_t work = kGrain; work < left.entries + right.entries; work += kGrain)
      cuts_.push_back(cutAfter(work, left.rows, left.columns));
    cuts_.push_back(
        {left.rows, static_cast<Index>(left.entries), static_cast<Index>(right.entries)});
  }

  std::int64_t pieces() const { return std::ssize(cuts_) - 1; }

  /// Calls `entry(column, leftPlace, rightPlace)` for each merged entry of the piece, and
  /// `rowEnd(row)` after each row that ends in it.
  template <typename Entry, typename RowEnd>
  void walk(std::int64_t piece, Entry entry, RowEnd rowEnd) const {
    auto [row, inLeft, inRight] = cuts_[piece];
    const Cut end = cuts_[piece + 1];
    for (; row < end.row; ++row) {
      walkRow(inLeft, left_.positions[row + 1], inRight, right_.positions[row + 1], entry);
      rowEnd(row);
    }
    walkRow(inLeft, end.left, inRight, end.right, entry);
  }

private:
  struct Cut {
    std::int64_t row = 0;
    Index left = 0, right = 0;
  };

  Cut cutAfter(std::int64_t work, std::int64_t rows, std::int64_t columns) const {
    const std::int64_t row = firstThat(rows, [&](std::int64_t candidate) {
      return left_.positions[candidate + 1] + right_.positions[candidate + 1] > work;
    });
    const auto cutAt = [&](Index column) {
      const auto placeIn = [&](TypedCsr<Index> side) {
        return lowerBound(side.columns, side.positions[row], side.positions[row + 1], column);
      };
      return Cut{row, placeIn(left_), placeIn(right_)};
    };
    return cutAt(firstThat(columns, [&](std::int64_t column) {
      const Cut cut = cutAt(column);
      return cut.left + cut.right >= work;
    }));
  }

  template <typename Entry>
  void walkRow(Index& inLeft, Index leftEnd, Index& inRight, Index rightEnd, Entry entry) const {
    constexpr Index kPastAll = std::numeric_limits<Index>::max();
    while (inLeft < leftEnd || inRight < rightEnd) {
      const Index leftColumn = inLeft < leftEnd ? left_.columns[inLeft] : kPastAll;
      const Index rightColumn = inRight < rightEnd ? right_.columns[inRight] : kPastAll;
      const bool fromLeft = leftColumn <= rightColumn, fromRight = rightColumn <= leftColumn;
      if (kind_ == MergeKind::Union || (fromLeft && fromRight))
        entry(std::min(leftColumn, rightColumn), fromLeft ? inLeft : -1, fromRight ? inRight : -1);
      inLeft += fromLeft;
      inRight += fromRight;
    }
  }

  TypedCsr<Index> left_, right_;
  MergeKind kind_;
  std::vector<Cut> cuts_;
};

template <typename Index>
MergedArrays mergeAs(Context& context, const CsrOperand& left, const CsrOperand& right,
                     MergeKind kind) {
  const MergeWalk<Index> merger(left, right, kind);
  std::vector<Index> starts(merger.pieces() + 1);
  parallelTasks(merger.pieces(), [&](std::int64_t piece, int) {
    Index count = 0;
    merger.walk(piece, [&](Index, Index, Index) { ++count; }, [](std::int64_t) {});
    starts[piece + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  MergedArrays merged = MergedArrays::allocate(context, left, starts.back());
  merged.rightPlaces = context.allocate(merged.leftPlaces.bytes());
  auto* positions = address<Index>(merged.positions.get());
  auto* columns = address<Index>(merged.coordinates.get());
  auto* leftPlaces = address<Index>(merged.leftPlaces.get());
  auto* rightPlaces = address<Index>(merged.rightPlaces.get());
  positions[0] = 0;
  parallelTasks(merger.pieces(), [&](std::int64_t piece, int) {
    Index next = starts[piece];
    merger.walk(
        piece,
        [&](Index column, Index inLeft, Index inRight) {
          columns[next] = column;
          leftPlaces[next] = inLeft;
          rightPlaces[next++] = inRight;
        },
        [&](std::int64_t row) { positions[row + 1] = next; });
  });
  return merged;
}

template <typename Index>
MergedArrays selectAs(Context& context, const CsrOperand& pattern, Index* flags) {
  const TypedCsr<Index> all = typedCsr<Index>(pattern);
  Index* const before = flags;
  std::exclusive_scan(flags, flags + pattern.entries + 1, before, Index{0});
  MergedArrays kept = MergedArrays::allocate(context, pattern, before[pattern.entries]);
  std::transform(all.positions, all.positions + pattern.rows + 1,
                 address<Index>(kept.positions.get()), [&](Index first) { return before[first]; });
  parallelFor(pattern.entries, kGrain, [&](std::int64_t first, std::int64_t last) {
    for (Index entry = first; entry < last; ++entry) {
      if (before[entry + 1] == before[entry])
        continue;
      address<Index>(kept.coordinates.get())[before[entry]] = all.columns[entry];
      address<Index>(kept.leftPlaces.get())[before[entry]] = entry;
    }
  });
  return kept;
}

}  // namespace

MergedArrays CpuSpgemmKernels::merge(Context& context, const CsrOperand& left,
                                     const CsrOperand& right, MergeKind kind) {
  ++context.stats().launches;
  return visitIndexType(
      left, [&]<typename Index>() { return mergeAs<Index>(context, left, right, kind); });
}

MergedArrays CpuSpgemmKernels::select(Context& context, const CsrOperand& pattern,
                                      DevicePtr flags) {
  ++context.stats().launches;
  return visitIndexType(
      pattern, [&]<typename Index>() { return selectAs(context, pattern, address<Index>(flags)); });
}

void CpuSpgemmKernels::combine(Context& context, const Combination& combination) {
  ++context.stats().launches;
  visitSumType(combination.type, [&]<typename Value>() {
    const auto typed = [&](const CombinedTerm& term) {
      return TypedTerm<Value>{address<Value>(term.values), address<void>(term.places),
                              combination.widePlaces, Multiplier<Value>(term.scale)};
    };
    const TypedTerm<Value> left = typed(combination.left), right = typed(combination.right);
    auto* out = address<Value>(combination.out);
    parallelFor(combination.count, kGrain, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t element = first; element < last; ++element)
        out[element] = combineAt(combination.kind, left, right, element);
    });
  });
}

}  // namespace spargo::cpu
