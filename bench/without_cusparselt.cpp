// Takes the place of cuda/cusparselt in a build that lacks the library's header.
#include "bench/vendor.h"

namespace spargo::bench {

std::vector<VendorAlgorithm> cusparseLtSpmm(Context&, const DenseOperand&, const DenseOperand&,
                                            const DenseOperand&) {
  return {};
}

}  // namespace spargo::bench
