// The "Products" part of spargo/abi.h.

#include "runtime/ops/products/products.h"

#include <cstring>
#include <utility>

#include "runtime/abi/execution.h"

using namespace spargo;

namespace {

Scalar scalarAt(const void* address, ElementType type) {
  if (!address)
    return 1;
  return visitType(type, [&]<typename T>() {
    T value;
    std::memcpy(&value, address, sizeof(T));
    return Scalar(value);
  });
}

/// A product's operands in the form that runtime/ops/products.h takes.
struct Operands {
  Operands(SpargoExecution& execution, const SpargoProduct& product)
      : flags(product.flags),
        a{execution.borrow(product.a), has(kSpargoTransposeA), has(kSpargoConjugateA)},
        b{execution.borrow(product.b), has(kSpargoTransposeB), has(kSpargoConjugateB)},
        out(execution.take(product.out)),
        options{.alpha = scalarAt(product.alpha, out.type()),
                .beta = scalarAt(product.beta, out.type()),
                .readsOutput = !scalarAt(product.beta, out.type()).isZero(),
                .transposedOut = has(kSpargoTransposeOut),
                .repeated = has(kSpargoRepeated)} {}

  bool has(int flag) const { return (flags & flag) != 0; }

  std::int64_t flags;
  Factor a, b;
  Tensor out;
  ProductSpec options;
};

/// Calls a product whose `choices` stand between `out` and the options.
template <typename Product, typename... Choices>
SpargoHandle* run(Product product, SpargoExecution* execution, const SpargoProduct* given,
                  Choices... choices) {
  Operands operands(*execution, *given);
  return execution->box(product(execution->context, operands.a, operands.b, std::move(operands.out),
                                choices..., operands.options));
}

}  // namespace

SpargoHandle* spargoSpmv(SpargoExecution* execution, const SpargoProduct* product) {
  return run(spmv, execution, product);
}

SpargoHandle* spargoSpmm(SpargoExecution* execution, const SpargoProduct* product) {
  return run(spmm, execution, product);
}

SpargoHandle* spargoFusedProduct(SpargoExecution* execution, const SpargoProduct* product,
                                 const SpargoEpilogue* epilogue, SpargoHandle** dot) {
  Operands operands(*execution, *product);
  ProductSpec& spec = operands.options;
  spec.bias = epilogue->bias ? scalarAt(epilogue->bias, operands.out.type()) : 0;
  spec.biasVector = epilogue->biasVector ? &execution->borrow(epilogue->biasVector) : nullptr;
  spec.biasDimension = epilogue->biasDimension;
  spec.relu = epilogue->relu != 0;
  Context& context = execution->context;
  if (!epilogue->dotWith) {
    const auto multiply = operands.out.rank() == 1 ? spmv : spmm;
    return execution->box(
        multiply(context, operands.a, operands.b, std::move(operands.out), operands.options));
  }
  auto [result, sum] = spmvDot(context, operands.a, operands.b, std::move(operands.out),
                               execution->borrow(epilogue->dotWith), operands.options);
  *dot = execution->box(std::move(sum));
  return execution->box(std::move(result));
}

SpargoHandle* spargoSddmm(SpargoExecution* execution, const SpargoProduct* product,
                          std::int32_t sampling) {
  return run(sddmm, execution, product, static_cast<Sampling>(sampling));
}

SpargoHandle* spargoSpgemm(SpargoExecution* execution, const SpargoProduct* product,
                           std::int32_t algorithm, float chunkFraction) {
  Operands operands(*execution, *product);
  SpgemmOptions options{operands.options};
  if (algorithm != 0)
    options.algorithm = static_cast<SpgemmAlgorithm>(algorithm);
  if (chunkFraction != 0)
    options.chunkFraction = chunkFraction;
  return execution->box(
      spgemm(execution->context, operands.a, operands.b, std::move(operands.out), options));
}

SpargoHandle* spargoMaskedSpgemm(SpargoExecution* execution, const SpargoProduct* product) {
  return run(maskedSpgemm, execution, product);
}

SpargoHandle* spargoSpmm24(SpargoExecution* execution, const SpargoProduct* product,
                           std::int32_t pruning) {
  return run(spmm24, execution, product, static_cast<Pruning>(pruning));
}

SpargoHandle* spargoGemm(SpargoExecution* execution, const SpargoProduct* product) {
  return run(gemm, execution, product);
}
