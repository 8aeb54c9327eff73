#include "runtime/cuda/products/spgemm/numeric.cuh"

namespace spargo::cuda::spgemm {

template void sumChunk<Complex<float>>(Context&, const NumericJob&, const RowChunk&);
template void sumChunk<Complex<double>>(Context&, const NumericJob&, const RowChunk&);

}  // namespace spargo::cuda::spgemm
