// SpMM on column-major operands as they are. Neighbouring threads take neighbouring rows, so in a
// banded matrix they read and write neighbouring elements of each column.
#include "runtime/cuda/products/finishing.cuh"
#include "runtime/cuda/products/spmm/spmm_kernels.h"

namespace spargo::cuda {
namespace {

template <typename T>
__global__ void multiplyRowsByColumns(CsrArrays<T, int> a, const T* b, std::int64_t bStride,
                                      SumOf<T>* c, std::int64_t width, TypedSpec<SumOf<T>> spec) {
  const std::int64_t row = globalThread(), first = std::int64_t{blockIdx.y} * kColumnsPerThread;
  if (row >= a.rows)
    return;
  const int count = static_cast<int>(min(width - first, std::int64_t{kColumnsPerThread}));
  SumOf<T> sums[kColumnsPerThread] = {};
  for (int entry = a.positions[row], end = a.positions[row + 1]; entry < end; ++entry) {
    const T value = spec.scaleA(loadShared(a.values + entry));
    const T* gathered = b + first * bStride + loadShared(a.coordinates + entry);
    T elements[kColumnsPerThread];
#pragma unroll
    for (int i = 0; i < kColumnsPerThread; ++i)
      elements[i] = loadShared(gathered + min(i, count - 1) * bStride);
    applyScale(spec.scaleB, elements);
#pragma unroll
    for (int i = 0; i < kColumnsPerThread; ++i)
      sums[i] += widenedProduct(value, elements[i]);
  }
#pragma unroll
  for (int i = 0; i < kColumnsPerThread; ++i)
    if (i < count)
      spec.finish(c[(first + i) * a.rows + row], sums[i], row, first + i);
}

}  // namespace

void multiplyColumns(Context& context, const CsrOperand& a, const DenseOperand& b,
                     const DenseOperand& c, const ProductSpec& spec) {
  Grid grid = gridOver(a.rows);
  grid.blocksY = static_cast<unsigned>(ceilDiv(c.columns, kColumnsPerThread));
  visitTunedType(a.type, [&]<typename T>() {
    launch(context, multiplyRowsByColumns<T>, grid, CsrArrays<T, int>(a),
           address<const T>(b.values), b.columnStride(), address<SumOf<T>>(c.values), c.columns,
           typedSpec<SumOf<T>>(context, spec));
  });
}

}  // namespace spargo::cuda
