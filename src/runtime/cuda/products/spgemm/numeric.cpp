#include "runtime/cuda/products/spgemm/numeric.h"

#include <algorithm>

#include "runtime/cuda/products/spgemm/kernels.h"
#include "runtime/cuda/products/spgemm/tiers.h"

namespace spargo::cuda {
namespace spgemm {
namespace {

RowQueues::Needs needsOf(const NumericJob& job, const ProductProfile& profile) {
  const auto entriesIn = [&](int sumBytes) {
    return segmentEntries(sumBytes, sizeOf(job.c.type), job.c.wideIndices ? 8 : 4);
  };
  const std::int64_t extraTasks =
      job.c.entries / entriesIn(job.deterministic ? kWarpSumBytes : kBlockSumBytes);
  static_assert(kShortestReportedRow <= kBundleEntries);
  // The count queued each row that has too many products for a bundle.
  const bool light =
      job.firstTier == FirstTier::Bundles
          ? profile.lightRows || profile.heavyRows || profile.longestRow > kBundleEntries
          : job.firstTier == FirstTier::Threads && profile.lightRows;
  const int mostEntries = std::min(entriesIn(kWarpSumBytes), kSmallBlockEntries);
  return {light, profile.heavyRows || profile.longestRow > mostEntries, extraTasks};
}

}  // namespace

void sumRows(Context& context, NumericJob job, const ProductProfile& profile) {
  // Integer sums are the same in any order.
  job.deterministic = context.options().deterministic && !isInteger(job.c.type);
  RowQueues(context, job.a.rows, needsOf(job, profile)).forEachChunk([&](const RowChunk& chunk) {
    visitSumType(job.c.type, [&]<typename Value>() { sumChunk<Value>(context, job, chunk); });
  });
}

}  // namespace spgemm

void CudaSpgemmKernels::multiplyValues(Context& context, const CsrOperand& a, const CsrOperand& b,
                                       const CsrOperand& c, Scalar alpha,
                                       const ProductProfile& profile) {
  using enum spgemm::FirstTier;
  spgemm::sumRows(context, {a, b, c, alpha, false, {}, profile.startsWithThreads ? Threads : Warps},
                  profile);
}

void CudaSpgemmKernels::multiplyMasked(Context& context, const CsrOperand& a, const CsrOperand& b,
                                       const CsrOperand& c, DevicePtr hits) {
  spgemm::sumRows(context, {.a = a, .b = b, .c = c, .masked = true, .hits = hits}, {});
}

}  // namespace spargo::cuda
