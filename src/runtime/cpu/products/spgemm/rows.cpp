#include "runtime/cpu/products/spgemm/rows.h"

#include <algorithm>

#include "runtime/cpu/address.h"
#include "support/parallel.h"

namespace spargo::cpu {

double estimateSum(const CsrOperand& a, FunctionRef<std::int64_t(std::int64_t)> cost) {
  constexpr std::int64_t kMostSamples = 127;
  const std::int64_t samples = std::min(kMostSamples, a.entries);
  return visitIndexType(a, [&]<typename Index>() {
    double sum = 0;
    for (std::int64_t sample = 0; sample < samples; ++sample)
      sum += cost(address<Index>(a.coordinates)[a.entries * sample / samples]);
    return sum * a.entries / std::max<std::int64_t>(samples, 1);
  });
}

double estimateProducts(const CsrOperand& a, const CsrOperand& b) {
  return visitIndexType(b, [&]<typename Index>() {
    const auto* positions = address<Index>(b.positions);
    return estimateSum(a, [&](std::int64_t row) { return positions[row + 1] - positions[row]; });
  });
}

void forRowPieces(const CsrOperand& a, const CsrOperand& b,
                  FunctionRef<void(std::int64_t, std::int64_t, int)> task) {
  constexpr double kLeastProductsPerPiece = 8192;
  constexpr double kPiecesPerThread = 32;
  const double products =
      std::max(estimateProducts(a, b), static_cast<double>(a.entries) * b.entries / b.rows);
  const auto pieces = static_cast<std::int64_t>(
      std::clamp(products / kLeastProductsPerPiece, 1.0, kPiecesPerThread * threadCount()));

  const auto firstRow = [&](std::int64_t piece) -> std::int64_t {
    if (piece == pieces)
      return a.rows;
    return visitIndexType(a, [&]<typename Index>() {
      const auto* positions = address<Index>(a.positions);
      return std::lower_bound(positions, positions + a.rows, a.entries * piece / pieces) -
             positions;
    });
  };
  parallelTasks(pieces, [&](std::int64_t piece, int thread) {
    task(firstRow(piece), firstRow(piece + 1), thread);
  });
}

ThreadArrays::ThreadArrays(std::size_t bytes) : bytes_(bytes), arrays_(threadCount()) {}

void* ThreadArrays::bytesOf(int thread) {
  auto& array = arrays_[thread];
  if (!array)
    array.reset(std::calloc(bytes_, 1));
  if (!array)
    fail(ErrorKind::OutOfMemory, "out of host memory: ", bytes_, " more bytes are needed");
  return array.get();
}

template <typename Index>
UsedColumns<Index>::UsedColumns(const CsrOperand& matrix)
    : count_(matrix.columns), numbers_(address<Index>(matrix.coordinates)) {
  constexpr std::int64_t kColumnsPerEntry = 16;
  constexpr std::int64_t kColumnsAlwaysAffordable = 1 << 16;
  if (matrix.columns <= std::max(kColumnsAlwaysAffordable, kColumnsPerEntry * matrix.entries))
    return;

  used_.assign(numbers_, numbers_ + matrix.entries);
  std::sort(used_.begin(), used_.end());
  used_.erase(std::unique(used_.begin(), used_.end()), used_.end());
  count_ = used_.size();
  renumbered_.resize(matrix.entries);
  std::transform(numbers_, numbers_ + matrix.entries, renumbered_.begin(),
                 [&](Index column) { return search(column); });
  numbers_ = renumbered_.data();
}

template <typename Index>
Index UsedColumns<Index>::search(Index column) const {
  const auto found = std::lower_bound(used_.begin(), used_.end(), column);
  return found != used_.end() && *found == column ? found - used_.begin() : count_;
}

template class UsedColumns<std::int32_t>;
template class UsedColumns<std::int64_t>;

}  // namespace spargo::cpu
