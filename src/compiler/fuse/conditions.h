// What every fusion asks before it merges two ops.
#pragma once

#include <optional>

#include "compiler/generate/schedule.h"

namespace spargo::compiler {

/// The schedule of an op that will be a generated kernel. The op may be null.
std::optional<Schedule> anyKernelSchedule(mlir::Operation* op);

/// The same, unless the op makes a pattern that is more than a merge. Such ops stay apart.
std::optional<Schedule> kernelSchedule(mlir::Operation* op);

/// Whether each iteration stores its results, and nothing is reduced.
bool isMap(const Schedule& schedule);

bool fitsOneKernel(const Schedule& first, const Schedule& second);

/// A sparse input along the same loops as `operand`, at whose absent entries the op gives nothing
/// whether its other operands are present or not. Null if there is none.
mlir::OpOperand* findMask(mlir::linalg::GenericOp op, mlir::OpOperand& operand);

/// Whether the earlier op's other users can take its results from the place of the later op.
bool otherUsersComeAfter(mlir::Operation* earlier, mlir::Operation* later);

}  // namespace spargo::compiler
