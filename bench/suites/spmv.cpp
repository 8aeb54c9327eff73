#include <algorithm>
#include <cmath>

#include "bench/suites.h"
#include "bench/suites/product_case.h"

namespace spargo::bench {
namespace {

void measureSpmv(Session& session, const Matrix& matrix, Variant variant, bool transposed) {
  Context& context = session.context();
  const std::int64_t inputs = transposed ? matrix.rows() : matrix.columns();
  const std::int64_t outputs = transposed ? matrix.columns() : matrix.rows();
  const RandomValues aValues(variant.type, 1), xValues(variant.type, 2);
  const Tensor x = xValues.dense(context, {inputs});
  const DenseOperand y{.rows = outputs, .columns = 1, .type = sumType(variant.type)};

  std::vector<double> sums(outputs), magnitudes(outputs);
  const auto positions = matrix.positions(), coordinates = matrix.coordinates();
  for (std::int64_t row = 0; row < matrix.rows(); ++row)
    for (std::int64_t entry = positions[row]; entry < positions[row + 1]; ++entry) {
      const std::int64_t column = coordinates[entry];
      sums[transposed ? column : row] += aValues[entry] * xValues[transposed ? row : column];
      magnitudes[transposed ? column : row] += std::abs(aValues[entry]);
    }

  const auto makeOutput = [&](const PatternRef&, BufferRef values) {
    return Tensor(y.type, Shape{outputs}, std::move(values));
  };
  const auto spargo = [&](const Tensor& a, Tensor out, const ProductSpec& options) {
    return spmv(context, {a, transposed}, {x}, std::move(out), options);
  };
  const auto vendor = [&](const CsrOperand& a, const DenseOperand& out) {
    const DevicePtr in = x.values()->device(context, Access::Read);
    return cusparseSpmv(context, a, transposed, in, out.values);
  };
  const auto reference = [&](std::int64_t first, std::span<double> expected,
                             std::span<double> bounds) {
    std::copy_n(&sums[first], expected.size(), expected.begin());
    std::copy_n(&magnitudes[first], bounds.size(), bounds.begin());
  };
  const double bytes = csrBytes(matrix, variant.type) + x.values()->bytes() + bytesOf(y);
  measure(session, {transposed ? "spmv-transposed" : "spmv", matrix, variant, aValues, bytes, y,
                    makeOutput, spargo, vendor, reference});
}

}  // namespace

void runSpmv(Session& session) {
  forEachCase(session, {{ElementType::F64}, {ElementType::F32}},
              [&](const Matrix& a, Variant variant) { measureSpmv(session, a, variant, false); });
}

void runTransposedSpmv(Session& session) {
  forEachCase(session, {{ElementType::F64}},
              [&](const Matrix& a, Variant variant) { measureSpmv(session, a, variant, true); });
}

}  // namespace spargo::bench
