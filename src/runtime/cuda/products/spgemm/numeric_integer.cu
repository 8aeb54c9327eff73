#include "runtime/cuda/products/spgemm/numeric.cuh"

namespace spargo::cuda::spgemm {

template void sumChunk<std::int32_t>(Context&, const NumericJob&, const RowChunk&);
template void sumChunk<std::int64_t>(Context&, const NumericJob&, const RowChunk&);

}  // namespace spargo::cuda::spgemm
