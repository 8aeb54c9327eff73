// Takes the place of the folder cusparselt in a build that lacks the library's header.
#include "runtime/cuda/dense/structured.h"

namespace spargo::cuda {

const LibraryStatus& cusparseLtStatus() {
  static const LibraryStatus status{"cuSPARSELt", false, "Spargo was built without cusparseLt.h"};
  return status;
}

std::unique_ptr<CompressedMatrix> compressStructured(Context&, const DenseOperand&) {
  fail(ErrorKind::Unavailable, cusparseLtStatus().detail);
}

}  // namespace spargo::cuda
