// Iterations of a loop nest as the rows of a table on the device, with a column for each loop.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/ops/structure/indices.h"

namespace spargo::structure {

using Loops = std::vector<std::int32_t>;

/// The sum of each loop's index times its factor, plus an offset.
struct LinearIndex {
  std::vector<std::int64_t> factors;
  std::int64_t offset = 0;

  static LinearIndex of(std::int32_t loop, std::size_t loopCount);
  /// The loop that it is nothing but, if there is one.
  std::optional<std::int32_t> plainLoop() const;
  bool operator==(const LinearIndex&) const = default;
};

/// A pattern as a loop nest reads it: an index for each dimension.
struct JoinOperand {
  PatternRef pattern;
  std::vector<LinearIndex> indices;
};

/// It starts as one row and no columns. A loop is *bound* once it has a column.
class TermTable {
public:
  /// The iterations that follow from the first operand's entries from `from` on, and from only as
  /// many of them as keep the table within `mostRows`, but at least one.
  struct Part {
    std::int64_t from = 0, mostRows = INT64_MAX;
  };

  TermTable(const IndexOps& ops, Shape sizes, Part part);

  std::int64_t rows() const { return rows_; }
  /// Where the next part starts, if this one has left entries out.
  std::optional<std::int64_t> next() const { return next_; }
  bool isBound(std::int32_t loop) const { return columns_[loop].has_value(); }
  std::vector<Indices> columnsOf(const Loops& loops) const;

  /// Leaves the iterations at which all the operands store an entry. The one that is likely to
  /// add the fewest rows always goes next.
  void joinAll(std::vector<JoinOperand> operands);
  /// Repeats each row for every index of those loops that are not bound yet.
  void expand(const Loops& loops);
  /// Drops all other columns, and leaves the distinct rows in ascending order.
  void fold(const Loops& loops);
  /// Adds the rows of a table with the same columns.
  void append(const TermTable& other);
  /// Leaves the rows that are entries of an operand whose loops are all bound, and sorts them by
  /// the entries' ranks, which it returns.
  Indices rankIn(const JoinOperand& operand);

private:
  Loops unboundLoops(const LinearIndex& index) const;
  std::int32_t shortest(const Loops& loops) const;
  double estimateGrowth(const JoinOperand& operand) const;
  Indices evaluateBoundPart(const LinearIndex& index) const;

  void join(const JoinOperand& operand);
  void solve(const JoinOperand& operand, std::vector<std::int32_t> dimensions);
  void keepRows(const Indices& rows);
  void keepWithin(const Indices& values, std::int64_t last);
  /// Makes row r into lengths[r] rows, and returns the numbers from starts[r] on for them.
  Indices repeatRows(const Indices& starts, const Indices& lengths);
  void cutToFit(const Indices& offsets);

  // After the loops' columns come these: the row's entry in the first operand and in the one
  // being joined, and that one's coordinates.
  std::optional<Indices>& origins() { return columns_[sizes_.size()]; }
  std::optional<Indices>& places() { return columns_[sizes_.size() + 1]; }
  std::optional<Indices>& coordinates(std::int32_t dimension) {
    return columns_[sizes_.size() + 2 + dimension];
  }

  const IndexOps& ops_;
  Shape sizes_;
  Part part_;
  std::vector<std::optional<Indices>> columns_;
  std::int64_t rows_ = 1;
  std::optional<std::int64_t> next_;
};

}  // namespace spargo::structure
