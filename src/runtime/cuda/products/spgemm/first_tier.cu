#include "runtime/cuda/products/spgemm/first_tier.h"
#include "runtime/cuda/products/spgemm/kernels.h"
#include "runtime/cuda/products/spgemm/row_queues.h"
#include "runtime/cuda/products/spgemm/tiny_rows.cuh"

namespace spargo::cuda::spgemm {
namespace {

constexpr int kSamples = 256;

template <typename Index>
__device__ bool isNearNext(const TypedCsr<Index, NoValue>& a, std::int64_t row) {
  const Index first = a.positions[row], next = a.positions[row + 1], end = a.positions[row + 2];
  const auto areNear = [&](Index one, Index other) {
    // The diagonal is near the next row's in any matrix.
    const Index column = a.columns[one];
    return column != row && abs(column - a.columns[other]) <= kTinyRowReach;
  };
  return next - first <= 1 || next == end || areNear(first, next) || areNear(next - 1, end - 1);
}

/// Samples the first `rows`, each of which has a next one.
template <typename Index>
__global__ void countTinyRows(TypedCsr<Index, NoValue> a, TypedCsr<Index, NoValue> b,
                              std::uint64_t rows, bool mustBeNear, int* count) {
  // Steps of the golden ratio spread the samples evenly, and in step with no stencil.
  const std::int64_t row = __umul64hi(threadIdx.x * 0x9e3779b97f4a7c15U, rows);
  const int tiny = __syncthreads_count(RowMerge<Index, NoValue>(a, b, row, true).isTiny() &&
                                       (!mustBeNear || isNearNext(a, row)));
  if (threadIdx.x == 0)
    *count = tiny;
}

bool nearlyAllRowsAreTiny(Context& context, const CsrOperand& a, const CsrOperand& b) {
  if (a.entries > kTinyRowWays * a.rows || meanProducts(a, b) > kTinyRowProducts)
    return false;
  const DeviceMemory count = context.allocate(sizeof(int));
  visitIndexType(a, [&]<typename Index>() {
    launch(context, countTinyRows<Index>, {1, kSamples}, typedCsr<Index, NoValue>(a),
           typedCsr<Index, NoValue>(b), a.rows - 1, b.entries > kCachedEntries,
           address<int>(count));
  });
  return context.readBack<int>(count.get()) >= kSamples * 7 / 8;
}

}  // namespace

FirstTier chooseFirstTier(Context& context, const CsrOperand& a, const CsrOperand& b) {
  if (a.rows < kManyRows)
    return FirstTier::Warps;
  if (nearlyAllRowsAreTiny(context, a, b))
    return FirstTier::Threads;
  return !a.wideIndices && meanProducts(a, b) <= kBundledRowProducts ? FirstTier::Bundles
                                                                     : FirstTier::Warps;
}

}  // namespace spargo::cuda::spgemm
