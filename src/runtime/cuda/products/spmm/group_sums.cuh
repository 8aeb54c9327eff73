// The end of an SpMM that has multiplied by zeros for a group's absent entries.
#pragma once

#include "runtime/cuda/products/spmm/slab.cuh"

namespace spargo::cuda {

/// A row's sums straight from its entries.
template <typename Slab, typename T>
__device__ typename Slab::Sums sumRowExactly(const CsrArrays<T, int>& a, int row, const Slab& slab,
                                             const TypedSpec<SumOf<T>>& spec) {
  typename Slab::Sums sums{};
#pragma unroll 1
  for (int entry = a.positions[row]; entry < a.positions[row + 1]; ++entry)
    sums.add(numericCast<SumOf<T>>(spec.scaleA(a.values[entry])), slab.load(a.coordinates[entry]));
  return sums;
}

/// Stores each team's rows. A zero that stands for no entry makes NaN of an Inf or NaN in b, so
/// rows with a NaN are summed again. The whole warp takes part.
template <typename Slab, typename T, int kRows>
__device__ void storeGroupRows(const CsrArrays<T, int>& a, int firstRow,
                               typename Slab::Sums (&sums)[kRows], const Slab& slab,
                               const SpmmOutput<SumOf<T>>& c) {
  unsigned spoilt = 0;
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    bool hasNan = false;
    sums[r].forEach([&](SumOf<T> sum, int, int) { hasNan |= sum != sum; });
    if ((__ballot_sync(kWholeWarp, hasNan && firstRow + r < a.rows) & lanesOfTeam()) != 0)
      spoilt |= 1U << r;
    else if (firstRow + r < a.rows)
      slab.store(c, firstRow + r, sums[r]);
  }
  for (; spoilt != 0; spoilt &= spoilt - 1) {
    const int row = firstRow + __ffs(spoilt) - 1;
    slab.store(c, row, sumRowExactly(a, row, slab, c.spec));
  }
}

}  // namespace spargo::cuda
