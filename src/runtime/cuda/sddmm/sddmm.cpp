#include "runtime/cuda/products/cuda_products.h"
#include "runtime/cuda/sddmm/sddmm_kernels.h"
#include "runtime/cuda/sddmm/vendor_sddmm.h"

namespace spargo::cuda {

KernelName CudaProducts::sddmm(Context& context, const SddmmOperands& operands,
                               const ProductCall& call) {
  if (context.options().kernels == KernelChoice::Vendor &&
      VendorSddmm::tryRun(context, operands, call))
    return kVendorKernel;

  const CsrOperand& mask = operands.mask;
  const ElementType type = operands.a.type;
  const std::int64_t depth = operands.a.columns;
  const auto plan = GatherPlan::use(context, mask, type, call);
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

  if (factors.vectorized && plan->groups() != nullptr) {
    sampleGroups(context, operands, factors, *plan->groups(), call);
    return "groups";
  }
  // Each further range of columns reads the left factor again.
  constexpr int kPassCost = 2;
  const std::span<const Pieces> ranges =
      plan->pieces(context, mask, depth * sizeOf(type), kPassCost);
  for (const Pieces& range : ranges)
    samplePieces(context, operands, factors, range, call);
  return ranges.size() > 1 ? "ranges" : factors.vectorized ? "pieces" : "strided pieces";
}

}  // namespace spargo::cuda
