#include <algorithm>

#include "runtime/cuda/products/cuda_products.h"
#include "runtime/cuda/products/sddmm/sddmm_kernels.h"
#include "runtime/cuda/products/sddmm/vendor_sddmm.h"

namespace spargo::cuda {
namespace {

void sample(Context& context, const SddmmOperands& operands, const SddmmPass& pass,
            const Walk& walk, const ProductSpec& spec) {
  if (walk.groups)
    return sampleGroups(context, operands, pass, *walk.groups, spec);
  for (const Pieces& range : *walk.ranges)
    samplePieces(context, operands, pass, range, spec);
}

bool overwritesMask(const SddmmOperands& operands) {
  return operands.mask.values == operands.result;
}

/// Each pass adds a part of the depth to the plain sums. The last also takes a remainder, and
/// finishes them.
void sampleInPasses(Context& context, const SddmmOperands& operands, SddmmPass pass,
                    const Walk& walk, const ProductSpec& spec) {
  // Longer rows would push each other out of the first-level cache.
  constexpr std::int64_t kLongestPassBytes = 4 * kSlabBytes;
  const std::size_t size = sizeOf(operands.a.type);
  const std::int64_t passDepth = (walk.inPasses ? kSlabBytes : kLongestPassBytes) / size;
  std::int64_t left = pass.left.columns;
  SddmmOperands partial{.mask = operands.mask, .a = operands.a, .b = operands.b};
  DeviceMemory apart;
  if (walk.wasMeasured && pass.vectorized && left >= 2 * passDepth) {
    if (overwritesMask(operands))
      ifMemoryAllows([&] {
        apart = context.allocate(operands.mask.entries * sizeOf(sumType(operands.a.type)));
      });
    partial.result = overwritesMask(operands) ? apart.get() : operands.result;
  }
  for (; partial.result && left >= 2 * passDepth; left -= passDepth) {
    pass.left.columns = pass.right.columns = passDepth;
    sample(context, partial, pass, walk,
           {.readsOutput = false, .scaleA = spec.scaleA, .scaleB = spec.scaleB});
    for (DenseView* factor : {&pass.left, &pass.right})
      factor->values = factor->values.offsetBy(passDepth * size);
    pass.earlierSums = partial.result;
  }
  pass.left.columns = pass.right.columns = left;
  sample(context, operands, pass, walk, spec);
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
  SddmmPass whole{DenseView(operands.a), DenseView(operands.b.transposed())};
  const bool tuned = hasTunedKernels(mask, type) && depth <= kWidestVectorized;
  std::optional<Vectorized> left, right;
  if (tuned && denseCopyPays(mask, depth, operands.a.columnMajor || !operands.b.columnMajor)) {
    const auto copy = [&] {
      whole.left = left.emplace(context, whole.left, Vectorized::Contents::ZeroPadded).view();
      whole.right = right.emplace(context, whole.right, Vectorized::Contents::ZeroPadded).view();
    };
    // The two kernels add in different orders, so the free memory must not choose between them.
    if (context.options().deterministic)
      copy();
    else
      ifMemoryAllows(copy);
  }
  whole.vectorized = tuned && whole.left.isVectorized() && whole.right.isVectorized();
  const bool vendorMayRun = !operands.a.columnMajor && operands.b.columnMajor;

  TrialOutput trialOutput(operands.result, mask.entries * sizeOf(sumType(type)),
                          overwritesMask(operands));
  const auto onTrial = [&] {
    SddmmOperands trial = operands;
    trial.result = trialOutput.get(context);
    return trial;
  };
  const auto plan = GatherPlan::of(mask);
  using enum Gathering::Kind;
  const auto [walk, vendorIsFaster] = plan->choose(
      context, mask,
      {operands.scaleByMask ? SddmmTimesMask : Sddmm, type, depth, whole.vectorized,
       spec.scaleA || spec.scaleB, /*mayUseRanges=*/true},
      spec, [&](const Walk& tried) { sampleInPasses(context, onTrial(), whole, tried, spec); },
      [&] { return vendorMayRun && VendorSddmm::runIfAuto(context, onTrial(), spec); });
  if (vendorIsFaster && vendorMayRun && VendorSddmm::runIfAuto(context, operands, spec))
    return kVendorKernel;
  sampleInPasses(context, operands, whole, walk, spec);
  return walk.name(whole.vectorized);
}

}  // namespace spargo::cuda
