#include "runtime/cuda/products/spgemm/numeric.cuh"

namespace spargo::cuda::spgemm {

template void sumChunk<float>(Context&, const NumericJob&, const RowChunk&);
template void sumChunk<double>(Context&, const NumericJob&, const RowChunk&);

}  // namespace spargo::cuda::spgemm
