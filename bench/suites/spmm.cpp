#include <cmath>

#include "bench/suites.h"
#include "bench/suites/product_case.h"

namespace spargo::bench {
namespace {

void measureSpmm(Session& session, const Matrix& matrix, Variant variant) {
  Context& context = session.context();
  const std::int64_t width = variant.width;
  const bool columnMajor = session.settings().columnMajor;
  const RandomValues aValues(variant.type, 1);
  const RandomMatrix b(context, {matrix.columns(), width, columnMajor, {}, variant.type}, 2);
  const DenseOperand c{matrix.rows(), width, columnMajor, {}, sumType(variant.type)};

  const auto makeOutput = [&](const PatternRef&, BufferRef values) {
    return Tensor(c.type, columnMajor ? Shape{width, c.rows} : Shape{c.rows, width},
                  std::move(values));
  };
  const auto spargo = [&](const Tensor& a, Tensor out, ProductSpec options) {
    options.transposedOut = columnMajor;
    return spmm(context, {a}, b.factor(), std::move(out), options);
  };
  const auto vendor = [&](const CsrOperand& a, const DenseOperand& out) {
    return cusparseSpmm(context, a, b.operand(), out);
  };
  const auto positions = matrix.positions(), coordinates = matrix.coordinates();
  const auto reference = [&](std::int64_t firstRow, std::span<double> expected,
                             std::span<double> magnitudes) {
    std::vector<double> scratch(width);
    for (std::int64_t i = 0; i < std::ssize(magnitudes); ++i)
      for (auto entry = positions[firstRow + i]; entry < positions[firstRow + i + 1]; ++entry) {
        const double value = aValues[entry];
        const double* gathered = b.row(coordinates[entry], scratch);
        magnitudes[i] += std::abs(value);
        for (std::int64_t column = 0; column < width; ++column)
          expected[i * width + column] += value * gathered[column];
      }
  };
  const double bytes = csrBytes(matrix, variant.type) + bytesOf(b.operand()) + bytesOf(c);
  measure(session,
          {"spmm", matrix, variant, aValues, bytes, c, makeOutput, spargo, vendor, reference});
}

}  // namespace

void runSpmm(Session& session) {
  forEachCase(session, {{ElementType::F32, 32}, {ElementType::F32, 128}, {ElementType::F16, 128}},
              [&](const Matrix& a, Variant variant) { measureSpmm(session, a, variant); });
}

}  // namespace spargo::bench
