#include "runtime/cpu/attention.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "runtime/cpu/address.h"
#include "runtime/kernels/structure.h"
#include "support/parallel.h"

namespace spargo::cpu {
namespace {

/// A matrix whose rows are contiguous, by a copy if need be.
template <typename T>
class Rows {
public:
  Rows(Context& context, const DenseOperand& matrix)
      : values_(address<const T>(matrix.values)), columns_(matrix.columns) {
    if (!matrix.columnMajor || matrix.rows * matrix.columns == 0)
      return;
    copy_ = context.allocate(matrix.rows * matrix.columns * sizeof(T));
    context.device().structureKernels().copyMatrix(
        context, {copy_.get(), matrix.columns, 1},
        {matrix.values, matrix.rowStride(), matrix.columnStride()}, matrix.rows, matrix.columns,
        sizeof(T));
    values_ = address<const T>(copy_.get());
  }

  const T* operator[](std::int64_t row) const { return values_ + row * columns_; }

private:
  DeviceMemory copy_;
  const T* values_;
  std::int64_t columns_;
};

template <typename T>
T dot(const T* left, const T* right, std::int64_t count) {
  T sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::int64_t i = 0; i < count; ++i)
    sum += left[i] * right[i];
  return sum;
}

template <typename T>
void normalise(std::vector<T>& scores, bool softmax) {
  const T peak = softmax ? std::ranges::max(scores) : 0;
  T total = 0;
  for (T& score : scores)
    total += score = softmax ? std::exp(score - peak) : score;
  for (T& score : scores)
    score /= total;
}

template <typename T, typename Index>
void attendAs(Context& context, const AttentionOperands& operands) {
  const Rows<T> queries(context, operands.queries), keys(context, operands.keys);
  const Rows<T> values(context, operands.values);
  const Index* positions = address<const Index>(operands.mask.positions);
  const Index* columns = address<const Index>(operands.mask.coordinates);
  const T* mask = address<const T>(operands.mask.values);
  const std::int64_t depth = operands.keys.columns, width = operands.out.columns;

  constexpr std::int64_t kRowsPerTask = 64;
  parallelFor(operands.mask.rows, kRowsPerTask, [&](std::int64_t firstRow, std::int64_t endRow) {
    std::vector<T> weights;
    for (std::int64_t row = firstRow; row < endRow; ++row) {
      weights.clear();
      for (Index entry = positions[row]; entry < positions[row + 1]; ++entry)
        weights.push_back(static_cast<T>(operands.scale) *
                          dot(queries[row], keys[columns[entry]], depth) *
                          (mask ? mask[entry] : 1));
      if (!weights.empty())
        normalise(weights, operands.softmax);
      T* out = address<T>(operands.out.values) + row * width;
      std::fill_n(out, width, 0);
      const Index* column = columns + positions[row];
      for (const T weight : weights) {
        const T* value = values[*column++];
        for (std::int64_t i = 0; i < width; ++i)
          out[i] += weight * value[i];
      }
    }
  });
}

class CpuAttention : public AttentionKernels {
public:
  void attend(Context& context, const AttentionOperands& operands) override {
    ++context.stats().launches;
    visitAttentionTypes(
        operands, [&]<typename T, typename Index>() { attendAs<T, Index>(context, operands); });
  }
};

}  // namespace

AttentionKernels& attentionKernels() {
  static CpuAttention kernels;
  return kernels;
}

}  // namespace spargo::cpu
