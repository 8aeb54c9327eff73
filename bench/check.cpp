#include "bench/check.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>

#include "support/parallel.h"

namespace spargo::bench {
namespace {

constexpr std::size_t kStagingBytes = 32 << 20;

/// Downloads some rows of a matrix, in its own order.
void downloadRows(Context& context, const DenseOperand& matrix, std::int64_t firstRow,
                  std::int64_t rows, std::byte* to) {
  const std::size_t size = sizeOf(matrix.type);
  const std::int64_t runs = matrix.columnMajor ? matrix.columns : 1;
  const std::size_t runBytes = rows * matrix.columns / runs * size;
  for (std::int64_t run = 0; run < runs; ++run) {
    const std::int64_t first = firstRow * matrix.rowStride() + run * matrix.columnStride();
    context.queue().download(to + run * runBytes, matrix.values.offsetBy(first * size), runBytes,
                             TransferMode::RegularDma);
  }
}

/// `got` points at the first row to compare, within a matrix laid out as `staged`.
template <typename T>
double largestError(const T* got, const DenseOperand& staged, std::span<const double> expected,
                    std::span<const double> magnitudes) {
  double largest = 0;
  for (std::int64_t row = 0; row < std::ssize(magnitudes); ++row) {
    double distance = 0;
    for (std::int64_t column = 0; column < staged.columns; ++column) {
      const double value = got[row * staged.rowStride() + column * staged.columnStride()];
      if (std::isnan(value))
        return std::numeric_limits<double>::infinity();
      distance = std::max(distance, std::abs(value - expected[row * staged.columns + column]));
    }
    if (distance > 0)
      largest = std::max(largest, distance / magnitudes[row]);
  }
  return largest;
}

}  // namespace

std::vector<double> largestErrors(Context& context, std::span<const DenseOperand> outputs,
                                  Reference reference) {
  const DenseOperand& shape = outputs.front();
  const std::size_t rowBytes = shape.columns * sizeOf(shape.type);
  const auto stepRows = std::min<std::int64_t>(shape.rows, kStagingBytes / rowBytes);
  const std::size_t stepBytes = stepRows * rowBytes;
  std::vector<std::byte> staging(outputs.size() * stepBytes);
  // Pinning pays only for a large output.
  const auto pinned =
      stepRows < shape.rows ? context.device().mapHost(staging.data(), staging.size()) : nullptr;

  std::vector<double> errors(outputs.size());
  std::mutex errorsMutex;
  for (std::int64_t firstRow = 0; firstRow < shape.rows; firstRow += stepRows) {
    DenseOperand staged = shape;
    staged.rows = std::min(stepRows, shape.rows - firstRow);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      downloadRows(context, outputs[i], firstRow, staged.rows, &staging[i * stepBytes]);

    const std::int64_t taskRows = ceilDiv<std::int64_t>(4096, shape.columns);
    parallelTasks(ceilDiv(staged.rows, taskRows), [&](std::int64_t task, int) {
      const std::int64_t row = task * taskRows, rows = std::min(taskRows, staged.rows - row);
      std::vector<double> expected(rows * shape.columns), magnitudes(rows);
      reference(firstRow + row, expected, magnitudes);
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        const void* got = &staging[i * stepBytes + row * staged.rowStride() * sizeOf(shape.type)];
        const double error =
            shape.type == ElementType::F64
                ? largestError(static_cast<const double*>(got), staged, expected, magnitudes)
                : largestError(static_cast<const float*>(got), staged, expected, magnitudes);
        const std::scoped_lock lock(errorsMutex);
        errors[i] = std::max(errors[i], error);
      }
    });
  }
  return errors;
}

double toleranceOf(ElementType sum) {
  // The terms have random signs, so the error stays near one rounding of their magnitudes' sum.
  return 8 * (sum == ElementType::F64 ? std::numeric_limits<double>::epsilon()
                                      : std::numeric_limits<float>::epsilon());
}

}  // namespace spargo::bench
