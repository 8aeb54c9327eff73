// The products of one sparse matrix with dense operands, as each device provides them.
#pragma once

#include <optional>
#include <string_view>

#include "runtime/core/context.h"
#include "runtime/core/scalar.h"
#include "runtime/kernels/operands.h"

namespace spargo {

/// Says which kernel ran, for reports and tests.
using KernelName = std::string_view;

struct ProductCall {
  Scalar alpha = 1;
  Scalar beta = 0;  ///< If zero, the output is not read.
  /// The pattern is known to come back, so its first use gets a plan.
  bool repeated = false;

  /// For SpMV and SpMM whose sums are f32 or f64: after alpha and beta, an element gains `bias` and
  /// its element of `biasVector`, and is then clamped to be at least zero if `relu`.
  Scalar bias = 0;
  DevicePtr biasVector;   ///< In the sum type; may be null.
  bool biasByRow = true;  ///< The vector has an element for each row, or else for each column.
  bool relu = false;
  /// For such an SpMV: if `dot` is set, it gets the dot product of the result with `dotWith`.
  DevicePtr dotWith, dot;

  bool hasEpilogue() const { return relu || biasVector || !bias.isZero(); }
};

/// The mask's values and the result have the factors' sumType, and may be one array.
struct SddmmOperands {
  CsrOperand mask;  ///< Its values are null if neither `scaleByMask` nor beta asks for them.
  DenseOperand a, b;
  DevicePtr result;
  bool scaleByMask = false;  ///< Then beta is zero.
};

/// Both factors have one kernel type, and the output has its sumType. The output is never empty,
/// but a factor may be.
class ProductKernels {
public:
  virtual ~ProductKernels() = default;

  /// y = alpha a x + beta y
  virtual KernelName spmv(Context& context, const CsrOperand& a, DevicePtr x, DevicePtr y,
                          const ProductCall& call) = 0;

  /// y = alpha transpose(a) x + beta y, if that is better done without a transposed copy of `a`.
  virtual std::optional<KernelName> trySpmvTransposed(Context& /*context*/, const CsrOperand& /*a*/,
                                                      DevicePtr /*x*/, DevicePtr /*y*/,
                                                      const ProductCall& /*call*/) {
    return std::nullopt;
  }

  /// c = alpha a b + beta c
  virtual KernelName spmm(Context& context, const CsrOperand& a, const DenseOperand& b,
                          const DenseOperand& c, const ProductCall& call) = 0;

  /// result = alpha (a b) + beta mask, or alpha (a b) mask, at the mask's entries.
  virtual KernelName sddmm(Context& context, const SddmmOperands& operands,
                           const ProductCall& call) = 0;
};

/// The last step of a product: how a sum enters the output.
template <typename Sum>
struct Scaling {
  Sum alpha, beta;
  bool readsOutput;

  explicit Scaling(const ProductCall& call)
      : alpha(call.alpha.as<Sum>()), beta(call.beta.as<Sum>()), readsOutput(!call.beta.isZero()) {}

  SPARGO_HOST_DEVICE void store(Sum& output, Sum sum) const {
    output = readsOutput ? alpha * sum + beta * output : alpha * sum;
  }
};

/// The last step of an SpMV or SpMM: scaling, and then the call's epilogue.
template <typename Sum>
struct Finishing : Scaling<Sum> {
  bool hasEpilogue, biasByRow, relu;
  Sum bias;
  const Sum* biasVector;

  /// `vector` is the call's biasVector as the device addresses it.
  Finishing(const ProductCall& call, const Sum* vector)
      : Scaling<Sum>(call),
        hasEpilogue(std::is_floating_point_v<Sum> && call.hasEpilogue()),
        biasByRow(call.biasByRow),
        relu(call.relu),
        bias(call.bias.as<Sum>()),
        biasVector(vector) {}

  SPARGO_HOST_DEVICE Sum epilogue(Sum value, std::int64_t row, std::int64_t column) const {
    if constexpr (std::is_floating_point_v<Sum>) {
      if (!hasEpilogue)
        return value;
      value += bias;
      if (biasVector != nullptr)
        value += biasVector[biasByRow ? row : column];
      // A NaN stays.
      return relu && value < 0 ? 0 : value;
    }
    return value;
  }

  /// Stores an element and returns it.
  SPARGO_HOST_DEVICE Sum finish(Sum& output, Sum sum, std::int64_t row,
                                std::int64_t column = 0) const {
    sum = this->alpha * sum;
    if (this->readsOutput)
      sum += this->beta * output;
    return output = epilogue(sum, row, column);
  }
};

/// The last step of an SDDMM.
template <typename Sum>
struct Sampler {
  Scaling<Sum> scaling;
  bool scaleByMask;
  const Sum* mask;
  Sum* result;

  template <typename Index>
  SPARGO_HOST_DEVICE void store(Index entry, Sum sum) const {
    Sum value = scaling.alpha * sum;
    if (scaleByMask)
      value = value * mask[entry];
    else if (scaling.readsOutput)
      value += scaling.beta * mask[entry];
    result[entry] = value;
  }
};

/// a b, in the type in which such products are summed.
template <typename T>
SPARGO_HOST_DEVICE SumOf<T> widenedProduct(T a, T b) {
  return numericCast<SumOf<T>>(a) * numericCast<SumOf<T>>(b);
}

}  // namespace spargo
