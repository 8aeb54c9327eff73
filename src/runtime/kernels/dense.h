// Products of dense matrices, and of 2:4 matrices on hardware that has them.
#pragma once

#include <memory>
#include <string>

#include "runtime/kernels/products.h"

namespace spargo {

/// A 2:4 matrix in the form that the device's library multiplies.
class CompressedMatrix {
public:
  virtual ~CompressedMatrix() = default;

  /// c = alpha this b + beta c
  virtual void multiply(Context& context, const DenseOperand& b, const DenseOperand& c,
                        const ProductSpec& call) = 0;
};

/// An obstacle says why a library cannot take a case, and is empty if it can.
class DenseKernels {
public:
  virtual ~DenseKernels() = default;

  /// c = alpha a b + beta c on Spargo's own kernel. All have one type, which is its own sumType,
  /// and c is column-major and not empty.
  virtual void gemm(Context& context, const DenseOperand& a, const DenseOperand& b,
                    const DenseOperand& c, const ProductSpec& call) = 0;

  virtual std::string blasObstacle(ElementType input, std::int64_t largestSize) = 0;
  /// The same on the device's BLAS. No size is 0, and c has the factors' type or its sumType.
  virtual void blasGemm(Context& context, const DenseOperand& a, const DenseOperand& b,
                        const DenseOperand& c, const ProductSpec& call) = 0;

  virtual std::string compressionObstacle(ElementType input, ElementType output,
                                          std::int64_t depth) = 0;
  /// The matrix is 2:4 along its rows and not empty.
  virtual std::unique_ptr<CompressedMatrix> compress(Context& context,
                                                     const DenseOperand& matrix) = 0;
};

/// The leading dimension, as BLAS calls it.
inline std::int64_t leadingSize(const DenseOperand& matrix) {
  return matrix.columnMajor ? matrix.rows : matrix.columns;
}

/// visitType for the types that are their own sumType. Integers become unsigned, so that they wrap.
template <typename Visitor>
void visitWrappingSumType(ElementType type, Visitor&& visitor) {
  visitType(type, [&]<typename T>() {
    if constexpr (!std::is_same_v<T, SumOf<T>>)
      fail(ErrorKind::Internal, "products are not summed in ", type);
    else if constexpr (std::is_integral_v<T>)
      visitor.template operator()<std::make_unsigned_t<T>>();
    else
      visitor.template operator()<T>();
  });
}

}  // namespace spargo
