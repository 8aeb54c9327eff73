// What the generators build patterns with.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "runtime/core/tensor.h"
#include "support/function_ref.h"

namespace spargo::bench {

using Columns = std::vector<std::int32_t>;
using Edge = std::pair<std::int32_t, std::int32_t>;

/// Builds a pattern from blocks of rows, in parallel. `appendRow(row, columns)` appends the row's
/// columns in any order, with repeats. It is square unless `columns` is given.
PatternRef fromRows(std::int64_t rows, FunctionRef<void(std::int64_t, Columns&)> appendRow,
                    std::int64_t columns = -1);

/// Builds a pattern from the rows and columns that `draw` gives for each number below `draws`.
PatternRef fromDraws(std::int64_t rows, std::int64_t columns, std::int64_t draws,
                     FunctionRef<Edge(std::int64_t)> draw);

/// The numbers below `count`, in a random order.
std::vector<std::int32_t> shuffled(std::int64_t count, std::uint64_t seed);

/// 64 well-mixed bits that depend on the counter alone.
constexpr std::uint64_t randomBits(std::uint64_t counter) {
  std::uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// Uniform in [0, 1).
constexpr double randomFraction(std::uint64_t counter) {
  return static_cast<double>(randomBits(counter) >> 11) * 0x1p-53;
}

}  // namespace spargo::bench
