// 2:4 products on cuSPARSELt. A build without its header has these functions too.
#pragma once

#include "runtime/core/libraries.h"
#include "runtime/kernels/dense.h"

namespace spargo::cuda {

const LibraryStatus& cusparseLtStatus();

/// As DenseKernels::compress.
std::unique_ptr<CompressedMatrix> compressStructured(Context& context, const DenseOperand& matrix);

}  // namespace spargo::cuda
