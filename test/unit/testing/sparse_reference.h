// Products and sums of sparse matrices as plain loops that keep track of which entries are stored.
#pragma once

#include "testing/reference.h"

namespace spargo::testing::reference {

/// alpha a b, with an entry wherever some product falls, ordered by row and column.
Matrix sparseProduct(const Matrix& a, const Matrix& b, Number alpha = 1);
/// a + beta b, with the entries of both.
Matrix sparseSum(const Matrix& a, Number beta, const Matrix& b);
/// The elementwise product, with the entries that both have.
Matrix sparseMasked(const Matrix& a, const Matrix& mask);

/// Whether the tensor stores exactly these entries, in this order.
::testing::AssertionResult stores(const Tensor& tensor, const Matrix& expected);

}  // namespace spargo::testing::reference
