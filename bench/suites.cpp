#include "bench/suites.h"

namespace spargo::bench {

std::span<const Suite> suites() {
  static constexpr Suite kSuites[] = {
      {"spmv", runSpmv},
      {"spmv-transposed", runTransposedSpmv},
      {"spmm", runSpmm},
      {"sddmm", runSddmm},
  };
  return kSuites;
}

}  // namespace spargo::bench
