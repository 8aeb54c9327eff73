// Matrices as plain lists of entries, and the products as plain loops over them.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <cstdint>
#include <vector>

#include "runtime/core/tensor.h"

namespace spargo::testing::reference {

using Number = std::complex<double>;

struct Entry {
  std::int64_t row, column;
  Number value;
};

/// A dense matrix lists all its elements.
struct Matrix {
  std::int64_t rows = 0, columns = 0;
  std::vector<Entry> entries;
};

/// Values are small whole numbers other than zero. Every type holds them and their sums exactly,
/// in any order, so results are compared with no tolerance.
Matrix randomDense(std::int64_t rows, std::int64_t columns, unsigned seed, bool complex = false);
/// Most rows are short, some are empty, the last among them, and one is full.
Matrix randomSparse(std::int64_t rows, std::int64_t columns, unsigned seed, bool complex = false);
Matrix filled(std::int64_t rows, std::int64_t columns, Number value);
Matrix transposed(Matrix matrix, bool conjugated = false);

/// alpha a b + beta c, dense.
Matrix multiply(Number alpha, const Matrix& a, const Matrix& b, Number beta, const Matrix& c);
/// alpha (a b) + beta mask, or alpha (a b) mask, at the mask's entries.
Matrix sample(Number alpha, const Matrix& a, const Matrix& b, Number beta, Matrix mask,
              bool scaleByMask = false);

Tensor toTensor(const Matrix& matrix, ElementType type, const Format& format = {});
/// A matrix of one column as a tensor of rank 1.
Tensor toVector(const Matrix& column, ElementType type);
/// The stored entries of a matrix or a vector.
Matrix toMatrix(const Tensor& tensor);

/// Whether the tensor equals the matrix, once that is rounded to the tensor's type.
::testing::AssertionResult holds(const Tensor& tensor, const Matrix& expected);

}  // namespace spargo::testing::reference
