#pragma once

#include <memory>

#include "runtime/core/context.h"
#include "runtime/kernels/operands.h"
#include "runtime/kernels/work_table.h"

namespace spargo::cuda {

/// Needs the matrix's sizes, positions and plans, and at least one row. Made once for a pattern,
/// which waits for the device.
std::shared_ptr<const WorkTable> workTableOf(Context& context, const CsrOperand& matrix);

}  // namespace spargo::cuda
