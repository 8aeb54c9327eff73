// What the passes that find a product's pattern share with each other and with the numeric one.
#pragma once

#include <cstdint>

#include "runtime/cuda/products/spgemm/row_queues.h"

namespace spargo::cuda::spgemm {

/// Where the counting pass leaves its results.
template <typename Index>
struct RowCounts {
  __device__ void report(std::int64_t row, Index count) const {
    ofRows[row] = count;
    if (count > kShortestReportedRow)
      atomicMax(&findings->longestRow, count);
  }

  Index* ofRows;
  Findings* findings;
};

/// Counts the entries of the chunk's rows, except for those that it leaves in the heavy queue.
void countInBundles(Context& context, const CsrOperand& a, const CsrOperand& b,
                    const RowCounts<int>& counts, const RowChunk& chunk);

/// Writes the columns of the rows that bundles left in the light queue, which stays as it is.
void listLeftRows(Context& context, const CsrOperand& a, const CsrOperand& b, const CsrOperand& c,
                  const RowChunk& chunk);
/// Its last step, for the rows that it has put in the heavy queue.
void listHeavyRows(Context& context, const CsrOperand& a, const CsrOperand& b, const CsrOperand& c,
                   const RowChunk& chunk);

}  // namespace spargo::cuda::spgemm
