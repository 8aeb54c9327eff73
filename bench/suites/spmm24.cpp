// 2:4 products beside cuSPARSELt called directly, and beside the dense product on the BLAS.
#include <algorithm>
#include <cmath>

#include "bench/generators/generators.h"
#include "bench/random_values.h"
#include "bench/suites.h"
#include "bench/timing.h"
#include "bench/vendor.h"
#include "runtime/kernels/dense.h"
#include "runtime/ops/products/products.h"
#include "support/parallel.h"

namespace spargo::bench {
namespace {

constexpr ElementType kType = ElementType::F16;
/// One rounding to f16 of a sum whose terms have random signs.
constexpr double kTolerance = 0x1p-12;

struct Sizes {
  std::int64_t m, k, n;
};

/// Random weights, with two in each four at random places.
Tensor makeWeights(Sizes sizes) {
  constexpr std::int64_t kPeriod = 4 * 16381;
  const RandomValues random(kType, 1);
  std::vector<Half> period(kPeriod, Half(0));
  for (std::int64_t group = 0; group < kPeriod; group += 4) {
    const std::uint64_t first = randomBits(group) % 4;
    for (const std::uint64_t place : {first, (first + 1 + randomBits(group + 1) % 3) % 4})
      period[group + place] = numericCast<Half>(random[group + place]);
  }
  Tensor weights(kType, Shape{sizes.m, sizes.k});
  const std::span<Half> values = weights.values()->write<Half>();
  parallelTasks(ceilDiv(weights.valueCount(), kPeriod), [&](std::int64_t copy, int) {
    std::copy_n(period.begin(), std::min(kPeriod, weights.valueCount() - copy * kPeriod),
                &values[copy * kPeriod]);
  });
  return weights;
}

/// The largest error among a few thousand random elements, as all would take the host minutes.
double sampledError(const Tensor& weights, const RandomValues& b, const Tensor& c) {
  const auto a = weights.values()->read<Half>(), got = c.values()->read<Half>();
  const std::int64_t k = weights.size(1), n = c.size(1);
  std::vector<double> errors(4096);
  parallelTasks(std::ssize(errors), [&](std::int64_t sample, int) {
    const auto element = static_cast<std::int64_t>(randomBits(sample) % got.size());
    double sum = 0, magnitude = 0;
    for (std::int64_t p = 0; p < k; ++p) {
      const double term = numericCast<double>(a[element / n * k + p]) * b[p * n + element % n];
      sum += term;
      magnitude += std::abs(term);
    }
    const double error = std::abs(numericCast<double>(got[element]) - sum) / magnitude;
    errors[sample] = std::isnan(error) ? INFINITY : error;
  });
  return std::ranges::max(errors);
}

struct Contender {
  Side side;
  std::function<void()> call;
  const Tensor* output;
};

/// Tensor cores draw enough power to lower the clock, so the contenders take turns.
void timeInTurns(Context& context, std::span<Contender> contenders) {
  constexpr int kRounds = 7;
  std::vector<std::vector<double>> times(contenders.size());
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t turn = 0; turn < contenders.size(); ++turn) {
      const std::size_t i = (turn + round) % contenders.size();
      times[i].push_back(medianMicroseconds(context, contenders[i].call, 3));
    }
  }
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    std::ranges::sort(times[i]);
    contenders[i].side.time = times[i][kRounds / 2];
  }
}

void measureSpmm24(Session& session, Sizes sizes) {
  Context& context = session.context();
  const auto [m, k, n] = sizes;
  const Tensor a = makeWeights(sizes);
  const RandomValues bValues(kType, 2);
  const Tensor b = bValues.dense(context, {k, n});
  const auto operand = [&](const Tensor& matrix, Access access) {
    return DenseOperand{matrix.size(0), matrix.size(1), false,
                        matrix.values()->device(context, access), kType};
  };
  const DenseOperand left = operand(a, Access::Read), right = operand(b, Access::Read);

  Tensor ours(kType, Shape{m, n}), dense(kType, Shape{m, n}), direct(kType, Shape{m, n});
  const auto spargo = [&] {
    ours = spmm24(context, {a}, {b}, std::move(ours), Pruning::None, {.readsOutput = false});
  };
  DenseKernels& kernels = context.device().kernels<DenseKernels>();
  const bool onLibrary = context.options().kernels != KernelChoice::Native &&
                         kernels.compressionObstacle(kType, kType, k).empty();
  std::vector<Contender> contenders = {{{onLibrary ? "cusparselt" : "dense"}, spargo, &ours}};
  contenders[0].side.firstCall = onceMicroseconds(context, spargo);
  const double planTime = onceMicroseconds(context, spargo);

  if (session.onGpu() && kernels.blasObstacle(kType, 0).empty()) {
    const DenseOperand c = operand(dense, Access::Overwrite);
    const auto cublas = [&, c] {
      kernels.blasGemm(context, right.transposed(), left.transposed(), c.transposed(),
                       {.readsOutput = false});
    };
    contenders.push_back({{"dense cuBLAS"}, cublas, &dense});
    for (const auto& plan :
         cusparseLtSpmm(context, left, right, operand(direct, Access::Overwrite)))
      contenders.push_back({{plan.name}, plan.prepare(), &direct});
  }
  timeInTurns(context, contenders);
  if (contenders.size() > 2) {
    std::ranges::sort(std::span(contenders).subspan(2), {}, [](auto& c) { return c.side.time; });
    contenders.resize(3);
    contenders.back().call();
  }
  for (Contender& contender : contenders) {
    contender.side.error = sampledError(a, bValues, *contender.output);
    contender.side.tolerance = kTolerance;
  }

  Result result{.product = "spmm24",
                .variant = "f16",
                .matrix = concat(m, "x", k, "x", n),
                .entries = m * k / 2,
                // Two bytes and two bits an entry.
                .leastBytes = 2.25 * m * k / 2 + 2.0 * (k + m) * n,
                .spargo = contenders[0].side,
                .planTime = planTime};
  if (contenders.size() > 2)
    result.vendor = contenders[2].side;
  session.add(result);
  if (contenders.size() > 1) {
    result.variant = "f16 against dense";
    result.vendor = contenders[1].side;
    session.add(result);
  }
}

}  // namespace

void runSpmm24(Session& session) {
  if (!session.wantsStandardCases())
    return;
  // A CPU would take minutes over the full sizes.
  const std::int64_t scale = session.onGpu() ? 1 : 16;
  const Sizes layer{14336 / scale, 4096 / scale, 0};
  std::vector<std::int64_t> widths = session.settings().widths;
  if (widths.empty()) {
    measureSpmm24(session, {8192 / scale, 8192 / scale, 8192 / scale});
    widths = {2048 / scale, 16};
  }
  // Called directly, the library takes multiples of 8 alone.
  for (const std::int64_t width : widths)
    measureSpmm24(session, {layer.m, layer.k, ceilDiv(width, 8) * 8});
}

}  // namespace spargo::bench
