// What a product computes, from the caller of an op down to the kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/core/context.h"
#include "runtime/core/scalar.h"
#include "runtime/core/tensor.h"

namespace spargo {

/// Says which kernel ran, for reports and tests.
using KernelName = std::string_view;

/// out = alpha (scaleA a) (scaleB b) + beta out, and then the epilogue. No number is special: a
/// zero times an Inf or NaN is NaN.
struct ProductSpec {
  Scalar alpha = 1;
  Scalar beta = 1;
  /// If not, the term of `out` is left out, and its values may be undefined.
  bool readsOutput = true;
  /// Each stored element of the factor is multiplied by this in the factor's own type, as an
  /// elementwise op would, before it is cast or conjugated. Kernels get finite scales alone.
  std::optional<Scalar> scaleA, scaleB;
  /// The same for a mask that multiplies the product.
  std::optional<Scalar> scaleMask;

  /// `out` holds the transpose of the product. Kernels get that in its operand's layout instead.
  bool transposedOut = false;
  /// The sparse factor is known to come back, as in a loop, so its first use gets a plan.
  bool repeated = false;
  /// If set, receives the name of the kernel that spmv, spmm or sddmm ran.
  KernelName* kernelUsed = nullptr;

  /// The epilogue of an SpMV or SpMM with a real floating-point result: an element gains `bias` and
  /// its element of `biasVector`, and with `relu` is then raised to zero. A NaN stays.
  Scalar bias = 0;
  const Tensor* biasVector = nullptr;
  /// The dimension of `out` whose coordinate picks the element of `biasVector`.
  std::int32_t biasDimension = 0;
  bool relu = false;

  /// Set by spmvDot for its kernel: `dot` gets the dot product of the result with `dotWith`.
  DevicePtr dotWith, dot;

  bool hasScales() const { return scaleA || scaleB || scaleMask; }
  bool hasEpilogue() const { return relu || biasVector != nullptr || !bias.isZero(); }
  /// A library takes a zero for leave to skip its term, which would hide an Inf or NaN there.
  bool hasZeroTerm() const { return alpha.isZero() || (readsOutput && beta.isZero()); }
  /// Beta as a library takes it, for a product that has no zero term.
  Scalar libraryBeta() const { return readsOutput ? beta : 0; }
  /// The ops layer has put the vector on the device, in the sum type.
  DevicePtr biasValues(Context& context) const {
    return biasVector ? biasVector->values()->device(context, Access::Read) : DevicePtr{};
  }
};

/// a b, in the type in which such products are summed.
template <typename T>
SPARGO_HOST_DEVICE SumOf<T> widenedProduct(T a, T b) {
  return numericCast<SumOf<T>>(a) * numericCast<SumOf<T>>(b);
}

/// The scale of a factor whose products are summed in `Sum`.
template <typename Sum>
struct TypedScale {
  explicit TypedScale(const std::optional<Scalar>& scale)
      : factor(scale.value_or(1).as<Sum>()), isSet(scale.has_value()) {}

  template <typename T>
  SPARGO_HOST_DEVICE T operator()(T element) const {
    // Times 1 + 0i, an infinity would gain a NaN. Other types need no test.
    if (kIsComplex<T> && !isSet)
      return element;
    return numericCast<T>(factor * numericCast<Sum>(element));
  }

  Sum factor;
  bool isSet;
};

/// A ProductSpec in the type of its sums, as a kernel takes it by value.
template <typename Sum>
struct TypedSpec {
  /// `biasVector` is the spec's biasValues as the device addresses them.
  explicit TypedSpec(const ProductSpec& spec, const Sum* biasVector = nullptr)
      : alpha(spec.alpha.as<Sum>()),
        beta(spec.libraryBeta().as<Sum>()),
        bias(spec.bias.as<Sum>()),
        scaleA(spec.scaleA),
        scaleB(spec.scaleB),
        scaleMask(spec.scaleMask),
        biasVector(biasVector),
        readsOutput(spec.readsOutput),
        hasScales(spec.hasScales()),
        hasEpilogue(std::is_floating_point_v<Sum> && spec.hasEpilogue()),
        biasByRow(spec.biasDimension == 0),
        relu(spec.relu) {}

  /// Enters a sum into the output, without the epilogue.
  SPARGO_HOST_DEVICE void store(Sum& output, Sum sum) const {
    output = readsOutput ? alpha * sum + beta * output : alpha * sum;
  }

  SPARGO_HOST_DEVICE Sum epilogue(Sum value, std::int64_t row, std::int64_t column) const {
    if constexpr (std::is_floating_point_v<Sum>) {
      if (!hasEpilogue)
        return value;
      value += bias;
      if (biasVector != nullptr)
        value += biasVector[biasByRow ? row : column];
      return relu && value < 0 ? 0 : value;
    }
    return value;
  }

  /// Stores an element with its epilogue, and returns it.
  SPARGO_HOST_DEVICE Sum finish(Sum& output, Sum sum, std::int64_t row,
                                std::int64_t column = 0) const {
    sum = alpha * sum;
    if (readsOutput)
      sum += beta * output;
    return output = epilogue(sum, row, column);
  }

  Sum alpha, beta, bias;
  TypedScale<Sum> scaleA, scaleB, scaleMask;
  const Sum* biasVector;
  bool readsOutput, hasScales, hasEpilogue, biasByRow, relu;
};

}  // namespace spargo
