#include "runtime/cpu/products/attention.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "runtime/cpu/products/rows.h"

namespace spargo::cpu {
namespace {

template <typename T>
T dot(T scale, const T* left, const T* right, std::int64_t count) {
  T sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::int64_t i = 0; i < count; ++i)
    sum += scale * left[i] * right[i];
  return sum;
}

template <typename T>
void normalise(std::vector<T>& scores, const Scoring<T>& scoring, const T* mask) {
  const T peak = scoring.weighting == Weighting::Softmax ? std::ranges::max(scores) : 0;
  T total = 0;
  for (T& score : scores) {
    const T weight = scoring.weighting == Weighting::Score ? score : std::exp(score - peak);
    total += score = scoring.weigh(weight, mask ? *mask++ : 1);
  }
  for (T& score : scores)
    score /= total;
}

template <typename T, typename Index>
void attendAs(Context& context, const AttentionOperands& operands) {
  const RowMajor queries(context, operands.queries), keys(context, operands.keys);
  const RowMajor values(context, operands.values);
  const Index* positions = address<const Index>(operands.mask.positions);
  const Index* columns = address<const Index>(operands.mask.coordinates);
  const T* mask = address<const T>(operands.mask.values);
  const Scoring<T> scoring = operands.scoring.as<T>();
  const std::int64_t depth = operands.keys.columns, width = operands.out.columns;

  forEachRowRange(operands.mask, depth + width, [&](std::int64_t firstRow, std::int64_t endRow) {
    std::vector<T> weights;
    for (std::int64_t row = firstRow; row < endRow; ++row) {
      weights.clear();
      for (Index entry = positions[row]; entry < positions[row + 1]; ++entry)
        weights.push_back(scoring.score(dot(scoring.scaleQueries, queries.values<T>() + row * depth,
                                            keys.values<T>() + columns[entry] * depth, depth),
                                        mask ? mask[entry] : 1));
      if (!weights.empty())
        normalise(weights, scoring, mask ? mask + positions[row] : nullptr);
      T* out = address<T>(operands.out.values) + row * width;
      std::fill_n(out, width, 0);
      const Index* column = columns + positions[row];
      for (const T weight : weights) {
        const T* value = values.values<T>() + *column++ * width;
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
