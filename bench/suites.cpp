#include "bench/suites.h"

namespace spargo::bench {

std::span<const Suite> suites() {
  static constexpr Suite kSuites[] = {
      {"spmv", runSpmv},           {"spmv-transposed", runTransposedSpmv},
      {"spmm", runSpmm},           {"sddmm", runSddmm},
      {"attention", runAttention}, {"spmm24", runSpmm24},
      {"transfer", runTransfers},  {"spgemm", runSpgemm},
  };
  return kSuites;
}

}  // namespace spargo::bench
