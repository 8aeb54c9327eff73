#include "runtime/ops/products/attention.h"

#include <array>
#include <utility>

#include "runtime/ops/products/factors.h"
#include "runtime/ops/structure/csr_view.h"

namespace spargo {

Tensor attention(Context& context, const Tensor& mask, Factor a, Factor b, Factor values,
                 Tensor out, const Scoring<double>& scoring) {
  requireOperand("attention", "the mask", mask, Storage::Sparse);
  for (const Tensor* dense : {&a.tensor, &b.tensor, &values.tensor, &std::as_const(out)})
    requireOperand("attention", "every operand but the mask", *dense, Storage::Dense);
  requireProductShapes("sddmm", a, b, mask, false);
  requireProductShapes("spmm", {mask}, values, out, false);
  const ElementType type = out.type();
  require(type == ElementType::F32 || type == ElementType::F64,
          "attention: the output must be f32 or f64, not ", type);
  if (out.valueCount() == 0)
    return out;

  const ProductTypes types(type, type, type);
  const bool readsMask = scoring.scaleByMask || scoring.weighByMask;
  const Tensor csr = readsMask ? csrFactor(context, {mask}, types)
                               : Tensor(type, csrView(context, mask.pattern(), false).pattern);
  const std::array buffers = {denseValues(context, a, types), denseValues(context, b, types),
                              denseValues(context, values, types)};
  AttentionOperands operands{
      .mask = readsMask ? csrOperand(context, csr) : csrOperand(context, *csr.pattern()),
      .queries = denseOperand(context, a, *buffers[0], types),
      .keys = denseOperand(context, b, *buffers[1], types).transposed(),
      .values = denseOperand(context, values, *buffers[2], types),
      .scoring = scoring};
  DenseOutput result(context, std::move(out), types, 0);
  operands.out = result.operand(false);
  context.device().kernels<AttentionKernels>().attend(context, operands);
  return std::move(result).finish(context);
}

}  // namespace spargo
