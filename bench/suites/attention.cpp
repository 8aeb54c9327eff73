#include "runtime/ops/products/attention.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bench/suites.h"
#include "bench/suites/product_case.h"

namespace spargo::bench {
namespace {

VendorAlgorithm::Call prepareFastest(Context& context,
                                     const std::vector<VendorAlgorithm>& algorithms) {
  const std::optional<Side> fastest = timeFastest(context, algorithms);
  require(fastest.has_value(), "cuSPARSE has no algorithm for a step of attention");
  return std::ranges::find(algorithms, fastest->kernel, &VendorAlgorithm::name)->prepare();
}

/// cuSPARSE's best SDDMM and SpMM, with a softmax kernel between them.
VendorAlgorithm inThreeSteps(Context& context, const CsrOperand& mask, const DenseOperand& queries,
                             const DenseOperand& keys, const DenseOperand& values,
                             const DenseOperand& out) {
  const auto memory =
      std::make_shared<DeviceMemory>(context.allocate(mask.entries * sizeOf(mask.type)));
  context.queue().setBytes(memory->get(), 0, memory->bytes());
  CsrOperand scores = mask;
  scores.values = memory->get();
  const auto score = prepareFastest(
      context, cusparseSddmm(context, {mask, queries, keys.transposed(), scores.values}));
  const auto average = prepareFastest(context, cusparseSpmm(context, scores, values, out));
  const auto call = [&context, memory, scores, score, average] {
    score();
    softmaxRows(context, scores);
    average();
  };
  return {"three steps", [call] { return VendorAlgorithm::Call(call); }};
}

void measureAttention(Session& session, const Matrix& matrix, Variant variant) {
  Context& context = session.context();
  const std::int64_t width = variant.width;
  const auto random = [&](std::int64_t rows, std::uint64_t seed) {
    return RandomMatrix(context, {rows, width, session.settings().columnMajor, {}, variant.type},
                        seed);
  };
  const RandomMatrix queries = random(matrix.rows(), 2);
  const RandomMatrix keys = random(matrix.columns(), 3), values = random(matrix.columns(), 4);
  const DenseOperand result{.rows = matrix.rows(), .columns = width, .type = variant.type};

  const auto makeOutput = [&](const PatternRef&, BufferRef buffer) {
    return Tensor(result.type, Shape{result.rows, width}, std::move(buffer));
  };
  const auto spargo = [&](const Tensor& mask, Tensor out, const ProductSpec& options) {
    *options.kernelUsed = "fused";
    return attention(context, mask, queries.factor(), keys.factor(true), values.factor(),
                     std::move(out), {.weighting = Weighting::Softmax});
  };
  const auto vendor = [&](const CsrOperand& mask, const DenseOperand& out) {
    return std::vector{
        inThreeSteps(context, mask, queries.operand(), keys.operand(), values.operand(), out)};
  };
  const auto positions = matrix.positions(), coordinates = matrix.coordinates();
  const auto reference = [&](std::int64_t row, std::span<double> expected,
                             std::span<double> magnitudes) {
    std::vector<double> queryScratch(width), scratch(width);
    std::ranges::fill(expected, 0);
    for (double* mean = expected.data(); mean < expected.data() + expected.size();
         mean += width, ++row) {
      const double* query = queries.row(row, queryScratch);
      double total = 0;
      for (const auto column :
           coordinates.subspan(positions[row], positions[row + 1] - positions[row])) {
        const double weight =
            std::exp(std::transform_reduce(query, query + width, keys.row(column, scratch), 0.0));
        const double* value = values.row(column, scratch);
        total += weight;
        for (std::int64_t i = 0; i < width; ++i)
          mean[i] += weight * value[i];
      }
      for (std::int64_t i = 0; total > 0 && i < width; ++i)
        mean[i] /= total;
    }
    // The rounding of a score, whose terms have a mean magnitude of a quarter, scales its weight.
    std::ranges::fill(magnitudes, 1 + width / 4.0);
  };
  const double bytes = csrBytes(matrix, variant.type) - matrix.entries() * sizeOf(variant.type) +
                       2 * (bytesOf(result) + bytesOf(keys.operand()));
  measure(session, {"attention", matrix, variant, RandomValues(variant.type, 1), bytes, result,
                    makeOutput, spargo, vendor, reference});
}

}  // namespace

void runAttention(Session& session) {
  forEachCase(session, {{ElementType::F32, 64}}, [&](const Matrix& mask, Variant variant) {
    if (variant.type == ElementType::F32 || variant.type == ElementType::F64)
      measureAttention(session, mask, variant);
  });
}

}  // namespace spargo::bench
