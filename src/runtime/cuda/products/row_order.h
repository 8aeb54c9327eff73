// An order of the rows in which neighbours gather the same columns.
#pragma once

#include <memory>

#include "runtime/core/context.h"
#include "runtime/kernels/operands.h"

namespace spargo::cuda {

struct RowOrder {
  DeviceMemory rows;  ///< Each row's number once, as int32_t.
};

/// Clusters of rows, and clusters of those, found once for all products of a pattern with 32-bit
/// indices. The order may differ from run to run. Waits for the device.
std::shared_ptr<const RowOrder> clusteredRows(Context& context, const CsrOperand& matrix);

}  // namespace spargo::cuda
