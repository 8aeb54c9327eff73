// A times A, with the allocation of the result and of all workspace inside the timed region.
#include <array>
#include <optional>

#include "bench/check.h"
#include "bench/suites.h"
#include "bench/suites/spgemm_check.h"
#include "bench/timing.h"
#include "bench/vendor.h"
#include "runtime/ops/products/products.h"
#include "runtime/ops/structure/assemble.h"

namespace spargo::bench {
namespace {

constexpr std::array<std::string_view, 7> kStandardSquares = {
    "grid2d-5pt-2048", "grid3d-27pt-64",  "fem3d-3dof-32", "rmat-16-8",
    "uniform-1M-8",    "grid3d-27pt-128", "rmat-18-16"};

constexpr std::string_view kAppliedSquares[] = {"community-200k-12-500",
                                                "triangles-unordered-2000k", "tetrahedra-700k",
                                                "tetrahedra-unordered-700k"};

double csrBytesOf(const Tensor& matrix) {
  const LevelStorage& level = matrix.pattern()->levels()[1];
  return level.positions->bytes() + level.coordinates->bytes() + matrix.values()->bytes();
}

class Squaring {
public:
  Squaring(Context& context, const Matrix& matrix, const RandomValues& values)
      : matrix_(matrix),
        a_(values.sparse(context, matrix.pattern)),
        empty_(zeros(context, a_.type(), a_.shape(), a_.format())),
        check_(matrix, values) {}

  Tensor withNewPattern() const { return {a_.type(), matrix_.freshPattern(), a_.values()}; }

  Tensor square(Context& context, const Tensor& a, const SpgemmOptions& options = {}) const {
    return spgemm(context, {a}, {a}, empty_, options);
  }

  /// Runs one product with nothing to reuse, and notes its error and the memory it needed.
  Tensor inspect(Context& context, const Tensor& a, const SpgemmOptions& options,
                 Side& side) const {
    Stats& stats = context.stats();
    const std::int64_t before = stats.peakDeviceBytes = stats.liveDeviceBytes.load();
    Tensor result = square(context, a, options);
    side.workspaceBytes = stats.peakDeviceBytes - before - csrBytesOf(result);
    side.error = check_.errorOf(context, result);
    side.tolerance = toleranceOf(a.type());
    return result;
  }

private:
  const Matrix& matrix_;
  Tensor a_, empty_;
  SquareCheck check_;
};

/// cuSPARSE through the runtime, which adds nothing to its protocol but the pool. An algorithm that
/// runs out of resources is out of the race, rather than stepping down to another.
std::optional<Side> timeVendor(Device& device, const Squaring& squaring) {
  Context context(device,
                  {.kernels = KernelChoice::Vendor, .onRemark = [](const std::string& text) {
                     fail(ErrorKind::Unsupported, text.substr(0, text.find(':')));
                   }});
  const Tensor a = squaring.withNewPattern();
  const std::map<std::string, SpgemmOptions> choices = {{"ALG1", {{}, SpgemmAlgorithm::Alg1}},
                                                        {"ALG2", {{}, SpgemmAlgorithm::Alg2}},
                                                        {"ALG3", {{}, SpgemmAlgorithm::Alg3}}};
  std::vector<VendorAlgorithm> algorithms;
  algorithms.reserve(choices.size());
  for (const auto& choice : choices)
    algorithms.push_back(
        {choice.first, [&] { return [&] { squaring.square(context, a, choice.second); }; }});

  std::optional<Side> side = timeFastest(context, algorithms);
  if (side) {
    side->firstCall.reset();
    squaring.inspect(context, a, choices.at(side->kernel), *side);
  }
  return side;
}

void measureSpgemm(Session& session, const Matrix& matrix, ElementType type) {
  Context& context = session.context();
  const RandomValues values(type, 1);
  const Squaring squaring(context, matrix, values);
  Result result{.product = "spgemm",
                .variant = std::string(nameOf(type)),
                .matrix = matrix.name,
                .set = matrix.set,
                .entries = matrix.entries()};
  Side& side = result.spargo;
  side.kernel = context.options().kernels == KernelChoice::Vendor ? "vendor" : "own";
  side.time =
      medianMicroseconds(context, [&] { squaring.square(context, squaring.withNewPattern()); });
  {
    const Tensor a = squaring.withNewPattern();
    result.resultBytes = csrBytesOf(squaring.inspect(context, a, {}, side));
    result.leastBytes = csrBytesOf(a) + *result.resultBytes;
    result.rerunTime = medianMicroseconds(context, [&] { squaring.square(context, a); });
  }
  if (session.onGpu())
    result.vendor = timeVendor(context.device(), squaring);
  session.add(std::move(result));
}

}  // namespace

void runSpgemm(Session& session) {
  // cuSPARSE's workspace is many gigabytes, which it would otherwise map anew for each call.
  const WarmPool warmPool(session.context());
  std::vector<ElementType> types = session.settings().types;
  if (types.empty())
    types = {ElementType::F64};
  // cuSPARSE has no peer for the narrow types.
  std::erase_if(types, [](ElementType type) { return type != sumType(type); });
  // The last one's square takes 15 GB.
  const std::span standard(kStandardSquares.data(), kStandardSquares.size() - !session.onGpu());
  for (const ElementType type : types)
    for (const Matrix& matrix : session.matrices(standard, kAppliedSquares))
      if (matrix.rows() == matrix.columns())
        measureSpgemm(session, matrix, type);
      else
        session.context().remark("spgemm leaves out " + matrix.name + ", which is not square");
}

}  // namespace spargo::bench
