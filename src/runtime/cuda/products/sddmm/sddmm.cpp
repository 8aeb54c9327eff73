#include <algorithm>

#include "runtime/cuda/products/cuda_products.h"
#include "runtime/cuda/products/sddmm/sddmm_kernels.h"
#include "runtime/cuda/products/sddmm/vendor_sddmm.h"

namespace spargo::cuda {
namespace {

KernelName sample(Context& context, const SddmmOperands& operands, const SddmmFactors& factors,
                  std::int64_t passDepth, GatherPlan& plan, const ProductSpec& spec) {
  if (factors.vectorized && plan.groups() != nullptr) {
    sampleGroups(context, operands, factors, *plan.groups(), spec);
    return "groups";
  }
  // Each further range of columns reads the left factor again.
  constexpr int kPassCost = 6;
  const CsrOperand& mask = operands.mask;
  const std::span<const Pieces> ranges =
      plan.pieces(context, mask, sampledPieceLengthFor(mask, cardOf(context)),
                  passDepth * sizeOf(operands.a.type), kPassCost);
  for (const Pieces& range : ranges)
    samplePieces(context, operands, factors, range, spec);
  return ranges.size() > 1 ? "ranges" : factors.vectorized ? "pieces" : "strided pieces";
}

/// Each pass adds a part of the depth to the result. The last also takes a remainder.
KernelName sampleInPasses(Context& context, SddmmOperands operands, SddmmFactors factors,
                          std::int64_t passDepth, GatherPlan& plan, ProductSpec spec) {
  std::int64_t left = factors.left.columns;
  for (; passDepth > 0 && left >= 2 * passDepth; left -= passDepth) {
    factors.left.columns = factors.right.columns = passDepth;
    sample(context, operands, factors, passDepth, plan, spec);
    for (DenseView* factor : {&factors.left, &factors.right})
      factor->values = factor->values.offsetBy(passDepth * sizeOf(factor->type));
    operands.mask.values = operands.result;
    spec.beta = 1;
    spec.readsOutput = true;
  }
  factors.left.columns = factors.right.columns = left;
  return sample(context, operands, factors, std::min(passDepth, left), plan, spec);
}

}  // namespace

KernelName CudaProducts::sddmm(Context& context, const SddmmOperands& operands,
                               const ProductSpec& spec) {
  if (context.options().kernels == KernelChoice::Vendor &&
      VendorSddmm::tryRun(context, operands, spec))
    return kVendorKernel;

  const CsrOperand& mask = operands.mask;
  const ElementType type = operands.a.type;
  const std::int64_t depth = operands.a.columns;
  const auto plan = GatherPlan::use(context, mask, type, spec);
  // cuSPARSE was measured to win in f32 alone, and with both factors contiguous along the depth.
  if (plan->features() != nullptr && type == ElementType::F32 && !operands.a.columnMajor &&
      operands.b.columnMajor && vendorSamplesFaster(*plan->features(), depth * sizeOf(type)) &&
      VendorSddmm::runIfAuto(context, operands, spec))
    return kVendorKernel;
  SddmmFactors factors{DenseView(operands.a), DenseView(operands.b.transposed()), false};
  const bool tuned = hasTunedKernels(mask, type) && depth <= kWidestVectorized;
  std::optional<Vectorized> left, right;
  if (tuned && denseCopyPays(mask, depth, operands.a.columnMajor || !operands.b.columnMajor)) {
    const auto copy = [&] {
      factors.left = left.emplace(context, factors.left, Vectorized::Contents::ZeroPadded).view();
      factors.right =
          right.emplace(context, factors.right, Vectorized::Contents::ZeroPadded).view();
    };
    // The two kernels add in different orders, so the free memory must not choose between them.
    if (context.options().deterministic)
      copy();
    else
      ifMemoryAllows(copy);
  }
  factors.vectorized = tuned && factors.left.isVectorized() && factors.right.isVectorized();

  const bool mayCut = factors.vectorized && plan->features() != nullptr && !operands.scaleByMask;
  const std::int64_t passDepth =
      mayCut ? passBytesFor(*plan->features(), cardOf(context)) / sizeOf(type) : depth;
  return sampleInPasses(context, operands, factors, passDepth, *plan, spec);
}

}  // namespace spargo::cuda
