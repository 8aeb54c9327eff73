#include <algorithm>
#include <cmath>
#include <numeric>

#include "bench/suites.h"
#include "bench/suites/product_case.h"
#include "runtime/kernels/spgemm.h"

namespace spargo::bench {
namespace {

/// Samples a transpose(b), so that row-major factors are both contiguous along the depth, and
/// multiplies by the mask's values, which stay as they are.
void measureSddmm(Session& session, const Matrix& matrix, Variant variant) {
  Context& context = session.context();
  const std::int64_t depth = variant.width;
  const bool columnMajor = session.settings().columnMajor;
  const RandomMatrix a(context, {matrix.rows(), depth, columnMajor, {}, variant.type}, 2);
  const RandomMatrix b(context, {matrix.columns(), depth, columnMajor, {}, variant.type}, 3);
  const DenseOperand result{.rows = matrix.entries(), .columns = 1, .type = sumType(variant.type)};

  const auto makeOutput = [&](const PatternRef& pattern, BufferRef values) {
    return Tensor(result.type, pattern, std::move(values));
  };
  const auto spargo = [&](const Tensor& mask, Tensor previous, const ProductSpec& options) {
    // The result is new each time, and takes the previous one's memory.
    previous = mask;
    return sddmm(context, a.factor(), b.factor(true), std::move(previous), Sampling::Scale,
                 options);
  };
  const auto multiplyByMask = [&](const CsrOperand& mask, const DenseOperand& out) {
    context.device().kernels<SpgemmKernels>().combine(context, {Combination::Kind::Product,
                                                                {out.values},
                                                                {mask.values},
                                                                out.values,
                                                                mask.entries,
                                                                out.type,
                                                                false});
  };
  const RandomValues maskValues(result.type, 1);
  const auto vendor = [&](const CsrOperand& mask, const DenseOperand& out) {
    return cusparseSddmm(context, {mask, a.operand(), b.operand().transposed(), out.values});
  };
  const auto positions = matrix.positions(), coordinates = matrix.coordinates();
  const auto reference = [&](std::int64_t firstEntry, std::span<double> expected,
                             std::span<double> magnitudes) {
    std::vector<double> leftScratch(depth), rightScratch(depth);
    std::int64_t row = std::ranges::upper_bound(positions, firstEntry) - positions.begin() - 1;
    for (std::int64_t i = 0; i < std::ssize(expected); ++row) {
      const double* left = a.row(row, leftScratch);
      for (; i < std::ssize(expected) && firstEntry + i < positions[row + 1]; ++i)
        expected[i] = std::transform_reduce(left, left + depth,
                                            b.row(coordinates[firstEntry + i], rightScratch), 0.0);
    }
    // The mean magnitude of a term is a quarter, and the largest is one.
    for (std::int64_t i = 0; i < std::ssize(expected); ++i) {
      expected[i] *= maskValues[firstEntry + i];
      magnitudes[i] = (1 + depth / 4.0) * std::abs(maskValues[firstEntry + i]);
    }
  };
  const double bytes =
      csrBytes(matrix, result.type) + bytesOf(result) + bytesOf(a.operand()) + bytesOf(b.operand());
  measure(session, {"sddmm", matrix, variant, maskValues, bytes, result, makeOutput, spargo, vendor,
                    reference, multiplyByMask});
}

}  // namespace

void runSddmm(Session& session) {
  forEachCase(session, {{ElementType::F32, 32}, {ElementType::F32, 128}},
              [&](const Matrix& mask, Variant variant) { measureSddmm(session, mask, variant); });
}

}  // namespace spargo::bench
