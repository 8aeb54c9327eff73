// The ops of compiler/dialect/dense_ops.td, which says what they give.
#pragma once

#include <vector>

#include "runtime/core/context.h"
#include "runtime/core/tensor.h"

namespace spargo {

enum class Decomposition { Lu, Cholesky, Qr, Eigh, Eig, Svd };

std::vector<Tensor> decompose(Context& context, const Tensor& matrices, Decomposition method,
                              bool valuesOnly, bool complete);

Tensor denseSolve(Context& context, const Tensor& a, const Tensor& b, bool lower, bool upper,
                  bool unitDiagonal);

}  // namespace spargo
