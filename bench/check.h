// Compares results on the device with a reference in double precision, a part at a time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/core/context.h"
#include "runtime/kernels/operands.h"
#include "support/function_ref.h"

namespace spargo::bench {

/// Fills `expected` with the rows from `firstRow` on, row-major. For each row it also gives a bound
/// on the sum of the magnitudes of any one element's terms. Called from many threads.
using Reference = FunctionRef<void(std::int64_t firstRow, std::span<double> expected,
                                   std::span<double> magnitudes)>;

/// The largest error in each output, relative to its row's magnitude; infinite for a NaN. The
/// outputs are f32 or f64 and differ in their address alone.
std::vector<double> largestErrors(Context& context, std::span<const DenseOperand> outputs,
                                  Reference reference);

/// The error that rounding can explain in sums of this type.
double toleranceOf(ElementType sum);

}  // namespace spargo::bench
