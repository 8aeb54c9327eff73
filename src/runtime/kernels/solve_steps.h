// What the solvers' kernels do for one row or one entry, on the host and on a GPU alike.
#pragma once

#include <cmath>
#include <cstdint>

#include "runtime/kernels/solve.h"
#include "runtime/kernels/typed_csr.h"

namespace spargo {

/// A complex divisor is scaled first, as its square might overflow.
template <typename T>
SPARGO_HOST_DEVICE T quotient(T a, T b) {
  if constexpr (kIsComplex<T>) {
    if (std::abs(b.re) < std::abs(b.im)) {
      a = {a.im, -a.re};
      b = {b.im, -b.re};
    }
    const auto ratio = b.im / b.re, size = b.re + b.im * ratio;
    return {(a.re + a.im * ratio) / size, (a.im - a.re * ratio) / size};
  } else {
    return a / b;
  }
}

/// A square pattern.
template <typename Index>
struct Rows {
  Index count;
  const Index* positions;
  const Index* columns;

  /// The place of the diagonal, or of what follows it if it is missing.
  SPARGO_HOST_DEVICE Index middle(Index row) const {
    return lowerBound(columns, positions[row], positions[row + 1], row);
  }
  /// -1 if it is missing.
  SPARGO_HOST_DEVICE Index diagonal(Index row) const {
    const Index place = middle(row);
    return place < positions[row + 1] && columns[place] == row ? place : -1;
  }
};

/// The entries of a row that lie strictly within one triangle, from the far end to the diagonal.
template <typename Index>
struct Side {
  SPARGO_HOST_DEVICE Side(const Rows<Index>& rows, Index row, bool upper) : step(upper ? -1 : 1) {
    const Index begin = rows.positions[row], end = rows.positions[row + 1];
    const Index cut = lowerBound<Index>(rows.columns, begin, end, row + (upper ? 1 : 0));
    first = upper ? end - 1 : begin;
    length = upper ? end - cut : cut - begin;
  }
  SPARGO_HOST_DEVICE Index operator[](Index i) const { return first + step * i; }

  Index first, length, step;
};

/// FactorOperands with their types. For Cholesky, `transposed` is the matrix itself.
template <typename T, typename Index>
struct Factoring {
  Rows<Index> rows, transposed;
  const Index* sources;
  const T* values;
  T* factors;
  bool cholesky;
};

/// One entry (i, j) of an incomplete factor: the matrix's value less the terms L(i, k) U(k, j),
/// over its pivot. All that it needs stands in an earlier row, or earlier in its own.
template <typename T, typename Index>
class FactorEntry {
public:
  SPARGO_HOST_DEVICE FactorEntry(const Factoring<T, Index>& all, Index row, Index place)
      : all_(all), row_(row), column_(all.rows.columns[place]), sum_(all.values[place]) {
    inRow_ = all.rows.positions[row];
    rowEnd_ = all.cholesky && column_ > row ? inRow_ : place;
    inColumn_ = all.transposed.positions[column_];
    columnEnd_ = all.transposed.positions[column_ + 1];
    findTerm();
  }

  SPARGO_HOST_DEVICE bool hasTerm() const { return inRow_ < rowEnd_; }
  /// The places of the next term's two factors.
  SPARGO_HOST_DEVICE Index left() const { return inRow_; }
  SPARGO_HOST_DEVICE Index right() const {
    return all_.sources ? all_.sources[inColumn_] : inColumn_;
  }
  SPARGO_HOST_DEVICE void takeTerm(T left, T right) {
    sum_ = sum_ - left * (all_.cholesky ? conjugate(right) : right);
    ++inRow_;
    ++inColumn_;
    findTerm();
  }

  /// The place of what it is divided by, or -1.
  SPARGO_HOST_DEVICE Index pivot() const { return column_ < row_ ? all_.rows.middle(column_) : -1; }
  SPARGO_HOST_DEVICE T value(T pivot) const {
    if (column_ < row_)
      return quotient(sum_, pivot);
    if (!all_.cholesky)
      return sum_;
    const auto square = realPart(sum_);
    return column_ == row_ && square > 0 ? numericCast<T>(std::sqrt(square)) : T{};
  }

private:
  static SPARGO_HOST_DEVICE auto realPart(T value) {
    if constexpr (kIsComplex<T>)
      return value.re;
    else
      return value;
  }

  /// A lowerBound whose time follows how far it gets, so a long list costs little beside a short.
  static SPARGO_HOST_DEVICE Index gallop(const Index* items, Index at, Index end, Index bound) {
    std::int64_t leap = 1;
    for (; leap < end - at && items[at + leap] < bound; leap *= 2)
      at += leap;
    return lowerBound<Index>(items, at + 1, leap < end - at ? at + leap : end, bound);
  }

  SPARGO_HOST_DEVICE void findTerm() {
    const Index limit = row_ < column_ ? row_ : column_;
    while (inRow_ < rowEnd_ && inColumn_ < columnEnd_) {
      const Index across = all_.rows.columns[inRow_], down = all_.transposed.columns[inColumn_];
      if (across >= limit || down >= limit)
        break;
      if (across == down)
        return;
      if (across < down)
        inRow_ = gallop(all_.rows.columns, inRow_, rowEnd_, down);
      else
        inColumn_ = gallop(all_.transposed.columns, inColumn_, columnEnd_, across);
    }
    inRow_ = rowEnd_;
  }

  const Factoring<T, Index>& all_;
  Index row_, column_, inRow_, rowEnd_, inColumn_, columnEnd_;
  T sum_;
};

/// The label that most of a node's first few labelled neighbours have, or -1. Joining that one
/// keeps aggregates compact.
template <typename Index>
SPARGO_HOST_DEVICE std::int64_t commonestLabel(const Rows<Index>& graph, Index node,
                                               const std::int64_t* labels) {
  constexpr int kMostVoters = 16;
  std::int64_t votes[kMostVoters], winner = -1;
  int voters = 0, mostVotes = 0;
  for (Index entry = graph.positions[node];
       entry < graph.positions[node + 1] && voters < kMostVoters; ++entry) {
    const std::int64_t label = labels[graph.columns[entry]];
    if (label < 0)
      continue;
    votes[voters++] = label;
    int count = 0;
    for (int voter = 0; voter < voters; ++voter)
      count += votes[voter] == label;
    if (count > mostVotes) {
      mostVotes = count;
      winner = label;
    }
  }
  return winner;
}

template <typename Index>
SPARGO_HOST_DEVICE bool hasNeighbours(const Rows<Index>& graph, Index node) {
  const Index first = graph.positions[node], length = graph.positions[node + 1] - first;
  return length > 1 || (length == 1 && graph.columns[first] != node);
}

}  // namespace spargo
