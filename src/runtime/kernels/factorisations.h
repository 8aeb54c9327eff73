// Factorisations of dense matrices, on the device's LAPACK.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/core/context.h"
#include "support/element_type.h"

namespace spargo {

/// Column-major matrices of one size, one after the other in device memory. A vector is one column.
struct MatrixStack {
  ElementType type = ElementType::F64;
  DevicePtr values;
  std::int64_t count = 0;
  int rows = 0, columns = 0;

  std::size_t bytesEach() const { return sizeOf(type) * rows * columns; }
  /// Null in a stack that stands for a result which nobody wants.
  DevicePtr at(std::int64_t matrix) const {
    return values ? values.offsetBy(matrix * bytesEach()) : values;
  }
};

/// The letter by which LAPACK and its kin name a type.
inline char lapackLetter(ElementType type) {
  return "sdcz"[static_cast<int>(type) - static_cast<int>(ElementType::F32)];
}

/// Each works in place, as the LAPACK routine that it names. No size is 0, and the type is f32, f64
/// or complex. `status` is one i32 a matrix, starts as 0, and gets the routine's `info`.
class FactorisationKernels {
public:
  using Stack = const MatrixStack&;
  virtual ~FactorisationKernels() = default;

  /// getrf
  virtual void lu(Context& context, Stack a, Stack pivots, Stack status) = 0;
  /// getrs
  virtual void solveWithLu(Context& context, Stack lu, Stack pivots, Stack b) = 0;
  /// trtrs
  virtual void solveWithTriangle(Context& context, Stack a, bool lower, bool unitDiagonal, Stack b,
                                 Stack status) = 0;
  /// potrf, on the lower triangle
  virtual void cholesky(Context& context, Stack a, Stack status) = 0;
  /// geqrf
  virtual void qr(Context& context, Stack a, Stack scales) = 0;
  /// orgqr
  virtual void expandQ(Context& context, Stack q, Stack scales) = 0;
  /// syevd, on the lower triangle
  virtual void eigh(Context& context, Stack a, Stack values, bool vectors, Stack status) = 0;
  /// geev, for complex matrices and their right vectors
  virtual void eig(Context& context, Stack a, Stack values, Stack vectors, Stack status) = 0;
  /// gesvd, for matrices with no more columns than rows
  virtual void svd(Context& context, Stack a, Stack values, Stack u, Stack vh, Stack status) = 0;
};

}  // namespace spargo
