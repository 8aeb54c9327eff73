#include "bench/suites/spgemm_check.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <numeric>
#include <utility>

#include "support/parallel.h"

namespace spargo::bench {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::int64_t kGrain = 64;

/// A x, or with `magnitudes` |A| x.
std::vector<double> multiply(const Matrix& a, const RandomValues& values,
                             const std::vector<double>& x, bool magnitudes) {
  const auto positions = a.positions(), columns = a.coordinates();
  std::vector<double> y(a.rows());
  parallelFor(a.rows(), kGrain, [&](std::int64_t firstRow, std::int64_t lastRow) {
    for (std::int64_t row = firstRow; row < lastRow; ++row)
      for (std::int64_t entry = positions[row]; entry < positions[row + 1]; ++entry)
        y[row] += (magnitudes ? std::abs(values[entry]) : values[entry]) * x[columns[entry]];
  });
  return y;
}

std::vector<std::int64_t> positionsOfSquare(const Matrix& a) {
  const auto positions = a.positions(), columns = a.coordinates();
  std::vector<std::int64_t> counts(a.rows() + 1);
  std::vector<std::vector<std::int32_t>> lastRowSeen(threadCount());
  parallelTasks(ceilDiv(a.rows(), kGrain), [&](std::int64_t task, int thread) {
    std::vector<std::int32_t>& seen = lastRowSeen[thread];
    seen.resize(a.columns(), -1);
    for (std::int64_t row = task * kGrain; row < std::min(a.rows(), (task + 1) * kGrain); ++row) {
      std::int64_t count = 0;
      for (std::int64_t entry = positions[row]; entry < positions[row + 1]; ++entry)
        for (std::int64_t place = positions[columns[entry]]; place < positions[columns[entry] + 1];
             ++place)
          count += std::exchange(seen[columns[place]], row) != row;
      counts[row + 1] = count;
    }
  });
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  return counts;
}

template <typename T>
const T* fetch(Context& context, Buffer& buffer, std::int64_t first, std::int64_t count, void* to) {
  if (count > 0)
    context.queue().download(to, buffer.device(context, Access::Read).offsetBy(first * sizeof(T)),
                             count * sizeof(T), TransferMode::RegularDma);
  return static_cast<const T*>(to);
}

}  // namespace

SquareCheck::SquareCheck(const Matrix& matrix, const RandomValues& values)
    : x_(matrix.columns()), positions_(positionsOfSquare(matrix)) {
  const RandomValues random(ElementType::F64, 2);
  for (std::int64_t column = 0; column < matrix.columns(); ++column)
    x_[column] = 1 + random[column] / 2;
  expected_ = multiply(matrix, values, multiply(matrix, values, x_, false), false);
  magnitudes_ = multiply(matrix, values, multiply(matrix, values, x_, true), true);
}

double SquareCheck::errorOf(Context& context, const Tensor& square) const {
  constexpr std::int64_t kPieceEntries = 1 << 23;
  // A piece ends with a whole row, and the positions pass through the same memory.
  const std::size_t stagingBytes =
      (std::min(kPieceEntries, positions_.back()) + positions_.size()) *
      (sizeof(double) + sizeof(std::int32_t));
  const auto staging = std::make_unique_for_overwrite<std::byte[]>(stagingBytes);
  const auto pinned = positions_.back() > kPieceEntries
                          ? context.device().mapHost(staging.get(), stagingBytes)
                          : nullptr;
  const auto* positions = fetch<std::int32_t>(context, *square.pattern()->levels()[1].positions, 0,
                                              std::ssize(positions_), staging.get());
  if (!std::equal(positions_.begin(), positions_.end(), positions))
    return kInfinity;

  double largest = 0;
  for (auto first = positions_.begin(); first + 1 < positions_.end();) {
    const auto last = std::lower_bound(first + 1, positions_.end() - 1, *first + kPieceEntries);
    const auto check = square.type() == ElementType::F32 ? &SquareCheck::errorOfRows<float>
                                                         : &SquareCheck::errorOfRows<double>;
    largest = std::max(largest, (this->*check)(context, square, first - positions_.begin(),
                                               last - positions_.begin(), staging.get()));
    first = last;
  }
  return largest;
}

template <typename Value>
double SquareCheck::errorOfRows(Context& context, const Tensor& square, std::int64_t firstRow,
                                std::int64_t lastRow, std::byte* staging) const {
  const std::int64_t first = positions_[firstRow], count = positions_[lastRow] - first;
  const auto* values = fetch<Value>(context, *square.values(), first, count, staging);
  const auto* columns = fetch<std::int32_t>(context, *square.pattern()->levels()[1].coordinates,
                                            first, count, staging + count * sizeof(Value));
  const auto errorOfRow = [&](std::int64_t row) {
    double sum = 0;
    std::int64_t before = -1;
    for (std::int64_t entry = positions_[row] - first; entry < positions_[row + 1] - first;
         ++entry) {
      if (columns[entry] <= before || columns[entry] >= std::ssize(x_))
        return kInfinity;
      before = columns[entry];
      sum += values[entry] * x_[before];
    }
    const double error =
        sum == expected_[row] ? 0 : std::abs(sum - expected_[row]) / magnitudes_[row];
    return std::isnan(error) ? kInfinity : error;
  };
  std::vector<double> errors(lastRow - firstRow);
  parallelFor(lastRow - firstRow, 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t row = begin; row < end; ++row)
      errors[row] = errorOfRow(firstRow + row);
  });
  return std::ranges::max(errors);
}

}  // namespace spargo::bench
