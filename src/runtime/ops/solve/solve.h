// The operations of solve_ops.td, which says what each computes.
#pragma once

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"

namespace spargo {

Tensor triangularSolve(Context& context, const Tensor& matrix, const Tensor& rhs, bool upper,
                       bool unitDiagonal, bool transpose, bool conjugate);

Tensor incompleteLu(Context& context, const Tensor& matrix);
Tensor incompleteCholesky(Context& context, const Tensor& matrix);

Tensor colourRows(Context& context, const Tensor& graph);
Tensor aggregateNodes(Context& context, const Tensor& graph);

}  // namespace spargo
