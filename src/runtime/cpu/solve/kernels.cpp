// Each row needs those before it, so one thread takes them in order, which also suits the caches.

#include "runtime/cpu/solve/kernels.h"

#include <algorithm>
#include <span>
#include <vector>

#include "runtime/cpu/address.h"
#include "runtime/kernels/solve_steps.h"

namespace spargo::cpu {
namespace {

template <typename Index>
Rows<Index> rowsOf(const CsrOperand& matrix) {
  return {static_cast<Index>(matrix.rows), address<const Index>(matrix.positions),
          address<const Index>(matrix.coordinates)};
}

/// Calls `take(entry)` for each entry of the row's Side, and returns its Rows::diagonal.
template <bool kUpper, typename Index, typename Take>
Index walkSide(const Rows<Index>& rows, Index row, const Take& take) {
  const Index end = kUpper ? rows.positions[row] - 1 : rows.positions[row + 1];
  Index entry = kUpper ? rows.positions[row + 1] - 1 : rows.positions[row];
  for (; entry != end && (kUpper ? rows.columns[entry] > row : rows.columns[entry] < row);
       entry += kUpper ? -1 : 1)
    take(entry);
  return entry != end && rows.columns[entry] == row ? entry : -1;
}

template <typename T, typename Index, bool kUpper>
void substitute(const SolveOperands& operands) {
  const Rows<Index> rows = rowsOf<Index>(operands.matrix);
  const T* values = address<const T>(operands.matrix.values);
  const T* rhs = address<const T>(operands.rhs);
  T* x = address<T>(operands.x);
  const std::int64_t width = operands.columns;
  const auto divided = [&](T sum, Index pivot) {
    return operands.triangle.unitDiagonal ? sum : quotient(sum, pivot < 0 ? T{} : values[pivot]);
  };
  for (Index step = 0; step < rows.count; ++step) {
    const Index row = kUpper ? rows.count - 1 - step : step;
    if (width == 1) {
      T sum = rhs[row];
      const Index pivot = walkSide<kUpper>(
          rows, row, [&](Index entry) { sum = sum - values[entry] * x[rows.columns[entry]]; });
      x[row] = divided(sum, pivot);
      continue;
    }
    T* sums = x + row * width;
    std::copy_n(rhs + row * width, width, sums);
    const Index pivot = walkSide<kUpper>(rows, row, [&](Index entry) {
      const T value = values[entry], *known = x + rows.columns[entry] * width;
      for (std::int64_t i = 0; i < width; ++i)
        sums[i] = sums[i] - value * known[i];
    });
    std::transform(sums, sums + width, sums, [&](T sum) { return divided(sum, pivot); });
  }
}

template <typename T, typename Index>
void factoriseAs(const FactorOperands& operands) {
  const Factoring<T, Index> all{
      rowsOf<Index>(operands.matrix),         rowsOf<Index>(operands.transposed),
      address<const Index>(operands.sources), address<const T>(operands.matrix.values),
      address<T>(operands.factors),           operands.cholesky};
  for (Index row = 0; row < all.rows.count; ++row)
    for (Index place = all.rows.positions[row]; place < all.rows.positions[row + 1]; ++place) {
      FactorEntry entry(all, row, place);
      while (entry.hasTerm())
        entry.takeTerm(all.factors[entry.left()], all.factors[entry.right()]);
      const Index pivot = entry.pivot();
      all.factors[place] = entry.value(pivot < 0 ? T{} : all.factors[pivot]);
    }
}

template <typename Index>
void colourAs(const Rows<Index>& graph, std::int64_t* colours) {
  std::vector<Index> lastBarred;  // For each colour, the last row that could not have it.
  for (Index row = 0; row < graph.count; ++row) {
    walkSide<false>(graph, row,
                    [&](Index entry) { lastBarred[colours[graph.columns[entry]]] = row; });
    const auto free = std::ranges::find_if(lastBarred, [&](Index last) { return last != row; });
    colours[row] = free - lastBarred.begin();
    if (free == lastBarred.end())
      lastBarred.push_back(-1);
  }
}

/// A node whose neighbours are all free becomes a root, and takes them. The rest then join in.
template <typename Index>
void aggregateAs(const Rows<Index>& graph, std::int64_t* labels) {
  std::vector<std::int64_t> cores(graph.count, -1);
  std::int64_t count = 0;
  for (Index node = 0; node < graph.count; ++node) {
    const std::span near(graph.columns + graph.positions[node],
                         graph.columns + graph.positions[node + 1]);
    if (cores[node] >= 0 || !hasNeighbours(graph, node) ||
        std::ranges::any_of(near, [&](Index other) { return cores[other] >= 0; }))
      continue;
    for (const Index other : near)
      cores[other] = count;
    cores[node] = count++;
  }
  for (Index node = 0; node < graph.count; ++node)
    labels[node] = cores[node] >= 0 ? cores[node] : commonestLabel(graph, node, cores.data());
}

class CpuSolve : public SolveKernels {
public:
  std::optional<std::int64_t> findZeroPivot(Context& context, const CsrOperand& matrix) override {
    ++context.stats().launches;
    std::optional<std::int64_t> found;
    visitSolveTypes(matrix, [&]<typename T, typename Index>() {
      const Rows<Index> rows = rowsOf<Index>(matrix);
      const T* values = address<const T>(matrix.values);
      for (Index row = 0; row < rows.count && !found; ++row)
        if (const Index place = rows.diagonal(row); place < 0 || (values && isZero(values[place])))
          found = row;
    });
    return found;
  }

  void solve(Context& context, const SolveOperands& operands) override {
    ++context.stats().launches;
    visitSolveTypes(operands.matrix, [&]<typename T, typename Index>() {
      (operands.triangle.upper ? substitute<T, Index, true>
                               : substitute<T, Index, false>)(operands);
    });
  }

  void factorise(Context& context, const FactorOperands& operands) override {
    ++context.stats().launches;
    visitSolveTypes(operands.matrix,
                    [&]<typename T, typename Index>() { factoriseAs<T, Index>(operands); });
  }

  void colour(Context& context, const CsrOperand& graph, DevicePtr labels) override {
    ++context.stats().launches;
    visitIndexType(graph, [&]<typename Index>() {
      colourAs(rowsOf<Index>(graph), address<std::int64_t>(labels));
    });
  }

  void aggregate(Context& context, const CsrOperand& graph, DevicePtr labels) override {
    ++context.stats().launches;
    visitIndexType(graph, [&]<typename Index>() {
      aggregateAs(rowsOf<Index>(graph), address<std::int64_t>(labels));
    });
  }
};

}  // namespace

SolveKernels& solveKernels() {
  static CpuSolve kernels;
  return kernels;
}

}  // namespace spargo::cpu
