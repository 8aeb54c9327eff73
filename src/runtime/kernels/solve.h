// What preconditioners are made of: triangular solves, incomplete factors and labellings of graphs.
#pragma once

#include <cstdint>
#include <optional>

#include "runtime/core/context.h"
#include "runtime/kernels/operands.h"

namespace spargo {

/// The part of a square matrix that a solve reads.
struct Triangle {
  bool upper = false;
  bool unitDiagonal = false;
};

/// All of the matrix's type. `rhs` and `x` are row-major, and lie apart.
struct SolveOperands {
  CsrOperand matrix;
  Triangle triangle;
  DevicePtr rhs, x;
  std::int64_t columns = 1;
};

/// Every row of the matrix stores its diagonal.
struct FactorOperands {
  CsrOperand matrix;
  /// L L^H of the lower triangle if set, with a zero for each pivot that is not positive; else L U.
  bool cholesky = false;
  /// For L U: the transposed pattern, and each of its entries' place in the matrix, or null where
  /// the order is the same.
  CsrOperand transposed;
  DevicePtr sources;
  DevicePtr factors;  ///< Written: a value for each entry.
};

/// Matrices are square and have a row at least. Values are f32, f64 or their complex types.
class SolveKernels {
public:
  virtual ~SolveKernels() = default;

  /// The first row whose diagonal is missing or, if the matrix has values, zero. Waits for the
  /// device.
  virtual std::optional<std::int64_t> findZeroPivot(Context& context, const CsrOperand& matrix) = 0;
  virtual void solve(Context& context, const SolveOperands& operands) = 0;
  virtual void factorise(Context& context, const FactorOperands& operands) = 0;

  /// Each writes an int64_t for each row, as the ops of these names say in solve_ops.td.
  virtual void colour(Context& context, const CsrOperand& graph, DevicePtr labels) = 0;
  virtual void aggregate(Context& context, const CsrOperand& graph, DevicePtr labels) = 0;
};

/// Calls `visitor.template operator()<T, Index>()`.
template <typename Visitor>
void visitSolveTypes(const CsrOperand& matrix, Visitor&& visitor) {
  visitIndexType(matrix, [&]<typename Index>() {
    switch (matrix.type) {
    case ElementType::F32: return visitor.template operator()<float, Index>();
    case ElementType::F64: return visitor.template operator()<double, Index>();
    case ElementType::C32: return visitor.template operator()<Complex<float>, Index>();
    default: return visitor.template operator()<Complex<double>, Index>();
    }
  });
}

}  // namespace spargo
