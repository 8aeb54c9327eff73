#include "runtime/cpu/products/rows.h"

#include <algorithm>

#include "support/parallel.h"

namespace spargo::cpu {
namespace {

/// The first row before which lie at least `work` rows and entries.
std::int64_t rowAfterWork(const CsrOperand& matrix, std::int64_t work) {
  return visitIndexType(matrix, [&]<typename Index>() {
    const Index* positions = address<const Index>(matrix.positions);
    const auto isShort = [&](const Index& position) {
      return (&position - positions) + position < work;
    };
    return std::partition_point(positions, positions + matrix.rows, isShort) - positions;
  });
}

template <typename T>
void copyToRowMajor(const DenseOperand& matrix, T* to) {
  // Strips this tall keep the lines being written in the first-level cache.
  constexpr std::int64_t kStrip = 64;
  const T* from = address<const T>(matrix.values);
  const std::int64_t rows = matrix.rows, columns = matrix.columns;
  parallelFor(rows, std::max(kStrip, 32768 / columns), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t strip = begin; strip < end; strip += kStrip)
      for (std::int64_t column = 0; column < columns; ++column)
        for (std::int64_t row = strip; row < std::min(end, strip + kStrip); ++row)
          to[row * columns + column] = from[column * rows + row];
  });
}

}  // namespace

void forEachRowRange(const CsrOperand& matrix, std::int64_t width,
                     FunctionRef<void(std::int64_t, std::int64_t)> body) {
  // Below this many vector operations, waking a thread costs more than it saves.
  constexpr std::int64_t kLeastWork = 4096;
  constexpr std::int64_t kMostRangesPerThread = 8;
  constexpr std::int64_t kColumnsPerOperation = 16;
  const std::int64_t work = matrix.rows + matrix.entries;
  const std::int64_t leastWork = ceilDiv(kLeastWork, width / kColumnsPerOperation + 1);
  const std::int64_t threads = threadCount();
  const std::int64_t perThread = std::min(work / (8 * leastWork * threads), kMostRangesPerThread);
  const std::int64_t ranges =
      perThread > 0 ? perThread * threads : std::clamp<std::int64_t>(work / leastWork, 1, threads);
  const std::int64_t share = ceilDiv(work, ranges);
  parallelTasks(ranges, [&](std::int64_t range, int) {
    body(rowAfterWork(matrix, range * share), rowAfterWork(matrix, (range + 1) * share));
  });
}

RowMajor::RowMajor(Context& context, const DenseOperand& matrix) : values_(matrix.values) {
  if (!matrix.columnMajor || matrix.rows <= 1 || matrix.columns <= 1)
    return;
  copy_ = context.allocate(matrix.rows * matrix.columns * sizeOf(matrix.type));
  values_ = copy_.get();
  visitKernelType(matrix.type, [&]<typename T>() { copyToRowMajor(matrix, address<T>(values_)); });
}

}  // namespace spargo::cpu
