// The ops of compiler/dialect/product_ops.td, in terms of runtime/ops/products.
#pragma once

#include "runtime/abi/operation.h"
#include "runtime/ops/products/attention.h"
#include "runtime/ops/products/products.h"

namespace spargo::abi {

using OptionalScalar = const std::optional<Scalar>&;

/// The fields that all products share.
struct Product {
  static constexpr std::string_view kFieldNames =
      "a b out scale_a scale_b scale_terms scale_out alpha beta "
      "transpose_a transpose_b transpose_out conjugate_a conjugate_b in_loop";
  static Product of(const Tensor& a, const Tensor& b, Tensor out, OptionalScalar scaleA,
                    OptionalScalar scaleB, OptionalScalar scaleTerms, OptionalScalar scaleOut,
                    OptionalScalar alpha, OptionalScalar beta, bool transposeA, bool transposeB,
                    bool transposeOut, bool conjugateA, bool conjugateB, InLoop inLoop);

  Factor a, b;
  Tensor out;
  ProductSpec spec;
};

std::pair<Tensor, std::optional<Tensor>> runSpmv(Context& context, Product&& product,
                                                 OptionalScalar bias, const Tensor* biasVector,
                                                 std::optional<std::int32_t> biasDimension,
                                                 bool relu, const Tensor* dotWith);
Tensor runSpmm(Context& context, Product&& product, OptionalScalar bias, const Tensor* biasVector,
               std::optional<std::int32_t> biasDimension, bool relu);
Tensor runSddmm(Context& context, Product&& product, Sampling sampling);
Tensor runSpgemm(Context& context, Product&& product, std::optional<SpgemmAlgorithm> algorithm,
                 std::optional<float> chunkFraction);
Tensor runMaskedSpgemm(Context& context, Product&& product);
Tensor runSpmm24(Context& context, Product&& product, Pruning pruning);
Tensor runGemm(Context& context, Product&& product);

Tensor runAttention(Context& context, const Tensor& mask, const Tensor& a, const Tensor& b,
                    const Tensor& values, Tensor out, OptionalScalar scaleA, OptionalScalar alpha,
                    OptionalScalar scale, Weighting weighting, bool divides, bool scaleByMask,
                    bool transposeA, bool transposeB, bool transposeValues, bool weighByMask);

}  // namespace spargo::abi
