// Lets kernels that need memory for each row or column work on matrices of far fewer entries.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "runtime/core/tensor.h"
#include "runtime/ops/structure/indices.h"

namespace spargo::structure {

/// Numbers afresh, and in their order, those indices of each loop at which there are entries.
class Squeeze {
public:
  using MatrixLoops = std::array<std::int32_t, 2>;

  /// A matrix with the loop, from 0 to 2, of each of its dimensions. Those of a dense one keep all
  /// their indices.
  struct Matrix {
    const Tensor& tensor;
    MatrixLoops loops;
  };

  /// Whether a loop is far longer than all that the matrices store.
  static bool isNeeded(std::span<const Matrix> matrices);

  Squeeze(Context& context, std::span<const Matrix> matrices);

  /// One of the sparse matrices over the new numbers, in CSR.
  Tensor apply(const Matrix& matrix) const;
  /// The way back, for any sparse matrix over the new numbers.
  Tensor undo(const Matrix& matrix, const Format& format) const;

private:
  IndexOps ops_;
  std::array<std::int64_t, 3> sizes_{};
  std::array<Indices, 3> indices_;  ///< Ascending.
};

}  // namespace spargo::structure
