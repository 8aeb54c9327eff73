#include "bench/suites/product_case.h"

#include <algorithm>

#include "bench/timing.h"
#include "runtime/kernels/trial_log.h"
#include "runtime/ops/structure/csr_view.h"

namespace spargo::bench {
namespace {

constexpr std::string_view kStandardMatrices[] = {"grid2d-5pt-2048", "grid3d-27pt-128",
                                                  "fem3d-3dof-64", "rmat-21-16", "uniform-1M-32"};

constexpr std::string_view kAppliedMatrices[] = {
    "community-2400k-25-2000",   "community-240k-250-4000",
    "ratings-480k-18k-50000k",   "lp-1500k-4000k",
    "triangles-unordered-2000k", "tetrahedra-700k",
    "tetrahedra-unordered-700k", "tetrahedra-4dof-150k"};

std::vector<Variant> variantsToRun(const Settings& settings, const std::vector<Variant>& standard) {
  std::vector<Variant> variants;
  for (const Variant& usual : standard) {
    const bool keepsWidth = settings.widths.empty() || usual.width == 0;
    for (const auto type : settings.types.empty() ? std::vector{usual.type} : settings.types)
      for (const auto width : keepsWidth ? std::vector{usual.width} : settings.widths)
        if (std::ranges::none_of(
                variants, [&](Variant seen) { return seen.type == type && seen.width == width; }))
          variants.push_back({type, width});
  }
  return variants;
}

std::string nameOf(Variant variant, const Settings& settings) {
  if (variant.width == 0)
    return concat(variant.type);
  return concat(variant.type, " k=", variant.width, settings.columnMajor ? " column-major" : "");
}

/// The default byte makes NaN, so that an element that is not written is found.
BufferRef filledOutput(Context& context, const DenseOperand& layout, std::uint8_t byte = 0xff) {
  BufferRef values = Buffer::create(static_cast<std::size_t>(bytesOf(layout)));
  context.queue().setBytes(values->device(context, Access::Overwrite), byte, values->bytes());
  return values;
}

/// Times Spargo through its public operation. Returns the output of the last, planned call.
Tensor timeSpargo(Context& context, const ProductCase& product, const Tensor& values,
                  Result& result) {
  std::string_view kernel;
  const ProductSpec options{.readsOutput = false, .kernelUsed = &kernel};
  std::optional<Tensor> sparse, output;
  const auto startAfresh = [&] {
    output.reset();
    sparse.emplace(values.type(), product.matrix.freshPattern(), values.values());
    output = product.makeOutput(sparse->pattern(), filledOutput(context, product.output));
  };
  const auto call = [&] { output = product.spargo(*sparse, std::move(*output), options); };

  // A first round uploads the pattern, loads the kernels and fills the memory pool.
  startAfresh();
  for (int round = 0; round < 3; ++round)
    call();

  startAfresh();
  const auto log = std::make_shared<TrialLog>();
  sparse->pattern()->plans(context).put(log);
  result.spargo.firstCall = onceMicroseconds(context, call);
  const double planningCalls = onceMicroseconds(context, call) + onceMicroseconds(context, call);
  output.reset();
  output = product.makeOutput(sparse->pattern(), filledOutput(context, product.output));
  result.spargo.time = medianMicroseconds(context, call);
  result.spargo.kernel = kernel;
  result.trials = log->microseconds;
  result.planTime = std::max(planningCalls - 2 * result.spargo.time, 0.0);
  return std::move(*output);
}

}  // namespace

void forEachCase(Session& session, const std::vector<Variant>& standard,
                 FunctionRef<void(const Matrix&, Variant)> run) {
  const std::vector<Matrix> matrices = session.matrices(kStandardMatrices, kAppliedMatrices);
  for (const Variant variant : variantsToRun(session.settings(), standard))
    for (const Matrix& matrix : matrices) {
      require(matrix.entries() > 0, matrix.name, " has no entries, so there is nothing to time");
      run(matrix, variant);
    }
}

RandomMatrix::RandomMatrix(Context& context, DenseOperand layout, std::uint64_t seed)
    : values_(layout.type, seed),
      stored_(values_.dense(context, layout.columnMajor ? Shape{layout.columns, layout.rows}
                                                        : Shape{layout.rows, layout.columns})),
      operand_(layout) {
  operand_.values = stored_.values()->device(context, Access::Read);
}

void measure(Session& session, const ProductCase& product) {
  Context& context = session.context();
  const Matrix& matrix = product.matrix;
  Result result{.product = product.product,
                .variant = nameOf(product.variant, session.settings()),
                .matrix = matrix.name,
                .set = matrix.set,
                .entries = matrix.entries(),
                .leastBytes = product.leastBytes};
  std::vector<DenseOperand> outputs;
  const auto addOutput = [&](Buffer& values, Access access) {
    outputs.emplace_back(product.output).values = values.device(context, access);
  };

  const Tensor sparse = product.sparseValues.sparse(context, matrix.pattern);
  const Tensor ours = timeSpargo(context, product, sparse, result);
  addOutput(*ours.values(), Access::Read);
  BufferRef theirs;
  if (session.onGpu()) {
    // The vendor may read its output even with beta = 0.
    theirs = filledOutput(context, product.output, 0);
    addOutput(*theirs, Access::Update);
    result.vendor = timeFastest(context, product.vendor(csrOperand(context, sparse), outputs[1]));
    if (product.finishVendor)
      product.finishVendor(csrOperand(context, sparse), outputs[1]);
  }

  const std::vector<double> errors = largestErrors(context, outputs, product.reference);
  result.spargo.error = errors[0];
  result.spargo.tolerance = toleranceOf(product.output.type);
  if (result.vendor) {
    // cuSPARSE is allowed to round each product of narrow factors.
    constexpr double kNarrowTolerance = 0x1p-7;
    const bool isNarrow = product.variant.type != product.output.type;
    result.vendor->error = errors[1];
    result.vendor->tolerance = isNarrow ? kNarrowTolerance : result.spargo.tolerance;
  }
  session.add(std::move(result));
}

double csrBytes(const Matrix& matrix, ElementType type) {
  return matrix.entries() * (sizeOf(type) + sizeof(std::int32_t)) +
         (matrix.rows() + 1) * sizeof(std::int32_t);
}

double bytesOf(const DenseOperand& matrix) {
  return matrix.rows * matrix.columns * sizeOf(matrix.type);
}

}  // namespace spargo::bench
