// The checks and casts that every product makes between its tensors and its kernel's operands.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/kernels/operands.h"
#include "runtime/ops/products/products.h"

namespace spargo {

/// "sparse 3x4xf32", or "transposed sparse 3x4xf32".
std::string describe(const Factor& factor);

enum class Storage { Dense, Sparse, Any };

/// `role` names the operand in the error: "the left factor".
void requireOperand(std::string_view product, std::string_view role, const Tensor& tensor,
                    Storage storage, std::size_t rank = 2);

/// The matrices a and b can be multiplied, and `out` has the shape of the product.
void requireProductShapes(std::string_view product, const Factor& a, const Factor& b,
                          const Tensor& out, bool transposedOut);

/// The types in which a product runs.
struct ProductTypes {
  ProductTypes(ElementType a, ElementType b, ElementType out);

  ElementType out;
  ElementType input;  ///< The kernel type that both factors take.
  ElementType sum;    ///< The type of the kernel's output.
};

/// A copy whose stored elements are multiplied, in their own type.
Tensor scaled(Context& context, const Tensor& tensor, Scalar scale);

/// A product's factors and spec, with the scales that its kernel cannot apply applied beforehand.
class ScaledFactors {
  std::optional<Tensor> left_, right_;

public:
  /// `kernelTypes` are those of a kernel that scales elements as it loads them, or else null.
  ScaledFactors(Context& context, const Factor& a, const Factor& b, const ProductSpec& spec,
                const ProductTypes* kernelTypes = nullptr);
  ScaledFactors(const ScaledFactors&) = delete;
  ScaledFactors& operator=(const ScaledFactors&) = delete;

  ProductSpec spec;
  const Factor a, b;
};

/// A sparse factor as its kernel takes it: CSR, transposed and conjugated as asked.
Tensor csrFactor(Context& context, const Factor& factor, const ProductTypes& types);

/// A dense factor's values, cast and conjugated. A transpose is left to denseOperand.
BufferRef denseValues(Context& context, const Factor& factor, const ProductTypes& types);

/// A dense matrix factor over its denseValues, which must outlive the operand.
DenseOperand denseOperand(Context& context, const Factor& factor, Buffer& values,
                          const ProductTypes& types);

/// A product's dense `out` while a kernel writes it in the sum type.
class DenseOutput {
public:
  DenseOutput(Context& context, Tensor out, const ProductTypes& types, bool readsOutput);

  DevicePtr values() const { return values_; }
  /// The matrix that the product fills: `out` or its transpose.
  DenseOperand operand(bool transposedOut) const;
  /// The result, in the type of `out`.
  Tensor finish(Context& context) &&;

private:
  ElementType resultType_;
  Tensor sums_;
  DevicePtr values_;
};

}  // namespace spargo
