#include "runtime/cuda/products/spgemm/numeric.h"

#include "runtime/cuda/products/spgemm/kernels.h"
#include "runtime/cuda/products/spgemm/tiers.h"

namespace spargo::cuda {
namespace spgemm {
namespace {

void run(Context& context, NumericJob job, const ProductProfile& profile) {
  // Integer sums are the same in any order.
  job.deterministic = context.options().deterministic && !isInteger(job.c.type);
  const auto entriesIn = [&](int sumBytes) {
    return segmentEntries(sumBytes, sizeOf(job.c.type), job.c.wideIndices ? 8 : 4);
  };
  const RowQueues queues(
      context, job.a.rows,
      {.light = job.tinyRows && !profile.onlyTinyRows,
       .heavy = profile.heavyRows || profile.longestRow > entriesIn(kWarpSumBytes),
       .extraTasks =
           job.c.entries / entriesIn(job.deterministic ? kWarpSumBytes : kBlockSumBytes)});
  queues.forEachChunk([&](const RowChunk& chunk) {
    visitSumType(job.c.type, [&]<typename Value>() { sumChunk<Value>(context, job, chunk); });
  });
}

}  // namespace
}  // namespace spgemm

void CudaSpgemmKernels::multiplyValues(Context& context, const CsrOperand& a, const CsrOperand& b,
                                       const CsrOperand& c, Scalar alpha,
                                       const ProductProfile& profile) {
  spgemm::run(context, {a, b, c, alpha, false, {}, spgemm::expectsTinyRows(a, b)}, profile);
}

void CudaSpgemmKernels::multiplyMasked(Context& context, const CsrOperand& a, const CsrOperand& b,
                                       const CsrOperand& c, DevicePtr hits) {
  spgemm::run(context, {.a = a, .b = b, .c = c, .masked = true, .hits = hits}, {});
}

}  // namespace spargo::cuda
