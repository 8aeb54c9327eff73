// spargo/abi_kernels.h.

#include <algorithm>
#include <span>

#include "runtime/abi/execution.h"
#include "runtime/abi/types.h"
#include "runtime/generated/launch.h"
#include "runtime/ops/dense/fill.h"
#include "runtime/ops/products/attention.h"
#include "runtime/ops/structure/convert.h"
#include "runtime/ops/structure/csr_view.h"
#include "runtime/ops/structure/merge.h"

using namespace spargo;

void spargoLaunch(SpargoExecution* execution, const SpargoKernel* kernel,
                  const SpargoKernelCode* code, SpargoHandle** tensors, std::int64_t* words) {
  std::vector<Tensor> inputs;
  inputs.reserve(kernel->inputCount);
  for (std::int32_t input = 0; input < kernel->inputCount; ++input) {
    const bool consumed = std::ranges::count(std::span(kernel->results, kernel->resultCount), input,
                                             &SpargoKernelResult::reusedInput) > 0;
    inputs.push_back(consumed ? execution->take(tensors[input])
                              : execution->borrow(tensors[input]));
  }
  SpargoHandle** next = tensors + kernel->inputCount;
  for (Tensor& result :
       generated::launchKernel(execution->context, *kernel, *code, std::move(inputs), words))
    *next++ = execution->box(std::move(result));
}

SpargoHandle* spargoMergePatterns(SpargoExecution* execution, SpargoHandle* left,
                                  SpargoHandle* right, std::int32_t flags, const SpargoType* type) {
  Context& context = execution->context;
  const auto rowsOf = [&](SpargoHandle* matrix, int transposeFlag) {
    return csrView(context, execution->borrow(matrix).pattern(), (flags & transposeFlag) != 0)
        .pattern;
  };
  const PatternRef first = rowsOf(left, kSpargoTransposeLeft);
  const PatternRef second = rowsOf(right, kSpargoTransposeRight);
  const MergeKind kind =
      (flags & kSpargoIntersect) != 0 ? MergeKind::Intersection : MergeKind::Union;
  const PatternRef merged =
      first == second ? first : mergePatterns(context, first, second, kind).pattern;
  const ElementType element = abi::elementOf(*type);
  const Format format = abi::formatOf(*type);
  // A structured pattern is made of the nonzeros. No other depends on the values.
  BufferRef values = format.isStructured()
                         ? onesTensor(element, {merged->entries()}, Format::dense()).values()
                         : nullptr;
  return execution->box(convert(context, {element, merged, std::move(values)}, format));
}

SpargoHandle* spargoAttention(SpargoExecution* execution, SpargoHandle* mask, SpargoHandle* a,
                              SpargoHandle* b, SpargoHandle* values, SpargoHandle* consumed,
                              double scale, std::int32_t flags) {
  const auto has = [&](int flag) { return (flags & flag) != 0; };
  return execution->box(attention(
      execution->context, execution->borrow(mask), {execution->borrow(a), has(kSpargoTransposeA)},
      {execution->borrow(b), has(kSpargoTransposeB)},
      {execution->borrow(values), has(kSpargoTransposeValues)}, execution->take(consumed),
      {scale, has(kSpargoScaleByMask), has(kSpargoSoftmax)}));
}
