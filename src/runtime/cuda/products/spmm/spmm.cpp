#include "runtime/cuda/products/cuda_products.h"
#include "runtime/cuda/products/finishing.h"
#include "runtime/cuda/products/spmm/spmm_kernels.h"
#include "runtime/cuda/products/spmm/vendor_spmm.h"

namespace spargo::cuda {
namespace {

void multiply(Context& context, const SpmmOperands& operands, const Walk& walk, GatherPlan& plan,
              const ProductSpec& spec) {
  if (walk.groups)
    return (walk.groups->areTall() ? multiplyTallGroups : multiplyGroups)(context, operands,
                                                                          *walk.groups, spec);
  const std::vector<Pieces>& ranges = *walk.ranges;
  for (const Pieces& range : ranges) {
    ProductSpec pass =
        &range == &ranges.back() ? spec : ProductSpec{.scaleA = spec.scaleA, .scaleB = spec.scaleB};
    pass.beta = &range == &ranges.front() ? spec.beta : 1;
    pass.readsOutput = &range != &ranges.front() || spec.readsOutput;
    multiplyPieces(context, operands, range, walk, plan, pass);
  }
}

DevicePtr columnOf(const DenseOperand& matrix, std::int64_t column) {
  return matrix.values.offsetBy(column * matrix.columnStride() * sizeOf(matrix.type));
}

/// The operands as tuned kernels like them. An output by rows takes their stores as it is.
struct Copies {
  Copies(Context& context, const SpmmOperands& operands, const ProductSpec& spec)
      : b(context, operands.b, Vectorized::Contents::ZeroPadded) {
    using enum Vectorized::Contents;
    if (operands.c.columnStride != 1)
      c.emplace(context, operands.c, spec.readsOutput ? ZeroPadded : Undefined);
  }

  Vectorized b;
  std::optional<Vectorized> c;
};

}  // namespace

KernelName CudaProducts::spmm(Context& context, const CsrOperand& a, const DenseOperand& b,
                              const DenseOperand& c, const ProductSpec& spec) {
  if (c.columns == 1)
    return spmv(context, a, b.values, c.values, spec);
  if (context.options().kernels == KernelChoice::Vendor &&
      VendorSpmm::tryRun(context, a, b, c, spec)) {
    finishAfterwards(context, c, spec);
    return kVendorKernel;
  }

  const auto plan = GatherPlan::of(a);
  if (const Features* features =
          b.columnMajor && c.columnMajor ? plan->features(context, a, spec) : nullptr) {
    const ColumnMajorWay way = chooseColumnMajorWay(*features, c.columns);
    if (way == ColumnMajorWay::SpmvByColumn && !spec.hasEpilogue()) {
      KernelName kernel;
      for (std::int64_t column = 0; column < c.columns; ++column)
        kernel = spmv(context, a, columnOf(b, column), columnOf(c, column), spec);
      return kernel;
    }
    if (way == ColumnMajorWay::ThreadPerRow) {
      multiplyColumns(context, a, b, c, spec);
      return "columns";
    }
  }
  SpmmOperands operands{a, DenseView(b), DenseView(c), false};
  const bool tuned = hasTunedKernels(a, a.type) && c.columns <= kWidestVectorized;
  std::optional<Copies> copies;
  if (tuned && denseCopyPays(a, c.columns, b.columnMajor || c.columnMajor))
    ifMemoryAllows([&] { copies.emplace(context, operands, spec); });
  if (copies)
    operands.b = copies->b.view();
  if (copies && copies->c)
    operands.c = copies->c->view();
  operands.vectorized = tuned && operands.b.isVectorized();

  TrialOutput trialOutput(operands.c.values, operands.c.bytes(), spec.readsOutput);
  const ProductSpec plain{.readsOutput = false};
  const auto tryWalk = [&](const Walk& walk) {
    SpmmOperands trial = operands;
    trial.c.values = trialOutput.get(context);
    multiply(context, trial, walk, *plan, plain);
  };
  const auto tryVendor = [&] {
    DenseOperand trial = c;
    trial.values = trialOutput.get(context);
    return VendorSpmm::runIfAuto(context, a, b, trial, plain);
  };
  // Alpha belongs to a whole sum, so the parts that ranges add up may have none.
  const Gathering product{
      Gathering::Kind::Spmm, a.type, c.columns, operands.vectorized, spec.scaleB.has_value(),
      spec.alpha.isOne()};
  const auto [walk, vendorIsFaster] = plan->choose(context, a, product, spec, tryWalk, tryVendor);
  if (vendorIsFaster && VendorSpmm::runIfAuto(context, a, b, c, spec)) {
    finishAfterwards(context, c, spec);
    return kVendorKernel;
  }
  multiply(context, operands, walk, *plan, spec);
  if (copies && copies->c)
    copies->c->copyBack(context);
  return walk.name(operands.vectorized);
}

}  // namespace spargo::cuda
