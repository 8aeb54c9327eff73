#include "runtime/abi/product_operations.h"

#include "runtime/ops/products/term_scale.h"

namespace spargo::abi {
namespace {

/// Under a mask that multiplies, `out` is that mask, and its number is the mask's scale.
void takeOutAsFactor(ProductSpec& spec) {
  if (!spec.beta.isOne())
    spec.scaleMask = std::exchange(spec.beta, 1);
}

void setEpilogue(ProductSpec& spec, OptionalScalar bias, const Tensor* biasVector,
                 std::optional<std::int32_t> biasDimension, bool relu) {
  spec.bias = bias.value_or(0);
  spec.biasVector = biasVector;
  spec.biasDimension = biasDimension.value_or(0);
  spec.relu = relu;
}

}  // namespace

Product Product::of(const Tensor& a, const Tensor& b, Tensor out, OptionalScalar scaleA,
                    OptionalScalar scaleB, OptionalScalar scaleTerms, OptionalScalar scaleOut,
                    OptionalScalar alpha, OptionalScalar beta, bool transposeA, bool transposeB,
                    bool transposeOut, bool conjugateA, bool conjugateB, InLoop inLoop) {
  Product product{{a, transposeA, conjugateA},
                  {b, transposeB, conjugateB},
                  std::move(out),
                  {.alpha = alpha.value_or(1),
                   .beta = beta.value_or(scaleOut.value_or(1)),
                   .readsOutput = !beta || !beta->isZero(),
                   .scaleA = scaleA,
                   .scaleB = scaleB,
                   .transposedOut = transposeOut,
                   .repeated = inLoop.value}};
  if (scaleTerms)
    spargo::scaleTerms(product.spec, *scaleTerms, product.a, product.b, product.out.type());
  return product;
}

std::pair<Tensor, std::optional<Tensor>> runSpmv(Context& context, Product&& product,
                                                 OptionalScalar bias, const Tensor* biasVector,
                                                 std::optional<std::int32_t> biasDimension,
                                                 bool relu, const Tensor* dotWith) {
  setEpilogue(product.spec, bias, biasVector, biasDimension, relu);
  if (dotWith != nullptr)
    return spmvDot(context, product.a, product.b, std::move(product.out), *dotWith, product.spec);
  return {spmv(context, product.a, product.b, std::move(product.out), product.spec), std::nullopt};
}

Tensor runSpmm(Context& context, Product&& product, OptionalScalar bias, const Tensor* biasVector,
               std::optional<std::int32_t> biasDimension, bool relu) {
  setEpilogue(product.spec, bias, biasVector, biasDimension, relu);
  return spmm(context, product.a, product.b, std::move(product.out), product.spec);
}

Tensor runSddmm(Context& context, Product&& product, Sampling sampling) {
  if (sampling == Sampling::Scale)
    takeOutAsFactor(product.spec);
  return sddmm(context, product.a, product.b, std::move(product.out), sampling, product.spec);
}

Tensor runSpgemm(Context& context, Product&& product, std::optional<SpgemmAlgorithm> algorithm,
                 std::optional<float> chunkFraction) {
  return spgemm(context, product.a, product.b, std::move(product.out),
                {product.spec, algorithm, chunkFraction});
}

Tensor runMaskedSpgemm(Context& context, Product&& product) {
  takeOutAsFactor(product.spec);
  const Tensor mask = std::move(product.out);
  return maskedSpgemm(context, product.a, product.b, mask, product.spec);
}

Tensor runSpmm24(Context& context, Product&& product, Pruning pruning) {
  return spmm24(context, product.a, product.b, std::move(product.out), pruning, product.spec);
}

Tensor runGemm(Context& context, Product&& product) {
  return gemm(context, product.a, product.b, std::move(product.out), product.spec);
}

Tensor runAttention(Context& context, const Tensor& mask, const Tensor& a, const Tensor& b,
                    const Tensor& values, Tensor out, OptionalScalar scaleA, OptionalScalar alpha,
                    OptionalScalar scale, Weighting weighting, bool divides, bool scaleByMask,
                    bool transposeA, bool transposeB, bool transposeValues, bool weighByMask) {
  const auto real = [](OptionalScalar number) { return number.value_or(1).as<double>(); };
  return attention(context, mask, {a, transposeA}, {b, transposeB}, {values, transposeValues},
                   std::move(out),
                   {.scaleQueries = real(scaleA),
                    .alpha = real(alpha),
                    .scaleByMask = scaleByMask,
                    .scale = real(scale),
                    .divides = divides,
                    .weighting = weighting,
                    .weighByMask = weighByMask});
}

}  // namespace spargo::abi
